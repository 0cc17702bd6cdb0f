"""An annealer in PyTorch that works on the server's matrix, and trades solutions with qog-solve.

    qogctl load G22.txt --name g22
    qog-solve g22 --time 10 & python torch_solver.py g22 --time 10

Each round, half of the replicas start from the pool's best solution, whoever found it. qog-solve
takes up what this program submits in the same way.
"""

import argparse
import time

import qog
import torch

REPLICAS, STEPS = 64, 400


def anneal(J: torch.Tensor, h: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
    """Each step flips one bit of each replica: a cheap one, more surely so as it cools."""
    field = x @ J + h
    replica = torch.arange(len(x), device=x.device)
    hottest = 0.2 * float(field.abs().mean())
    for step in range(STEPS):
        sign = 1 - 2 * x
        noise = torch.empty_like(x).exponential_().log()
        cost, bit = (sign * field + hottest * (1 - step / STEPS) * noise).min(dim=1)
        change = sign[replica, bit] * (cost < 0)
        x[replica, bit] += change
        field += change[:, None] * J[bit]
    return x


def main() -> None:
    parser = argparse.ArgumentParser(description="Anneal a model that the server has.")
    parser.add_argument("name")
    parser.add_argument("--time", type=float, default=2, help="in seconds (default: 2)")
    arguments = parser.parse_args()

    with qog.connect(start="never") as server, server.open(arguments.name) as model:
        view = model.view("symmetric", "f32", round=True)
        J, h = torch.from_dlpack(view.J), torch.from_dlpack(view.h).float()
        deadline = time.monotonic() + arguments.time
        while True:
            x = torch.randint(0, 2, (REPLICAS, model.bits), device=J.device).float()
            best = model.best()
            if best:
                x[: REPLICAS // 2] = torch.from_numpy(best.solution).to(x)
            ours = model.submit(anneal(J, h, x))
            print(f"pool {best.objective if best else 'empty'}, ours {ours.objective}")
            if time.monotonic() > deadline:
                break


if __name__ == "__main__":
    try:
        main()
    except qog.Error as error:
        raise SystemExit(error) from None
