"""Records this build's fixtures into a new folder: record.py FOLDER

Run it from the repository's root, with PYTHONPATH=client/python, when a release adds to the
protocol, the state format or the libraries. Never record over an older one:
it stands for what users have.
"""

import contextlib
import os
import select
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import qog
from scipy.sparse import coo_array

KNAPSACK = """
param capacity = 10
param penalty = 50
data profit[n]
data size[n]
data bonus[n, n]
binary take[n]
maximize sum(j) profit[j] * take[j] + sum(i, j) bonus[i, j] * take[i] * take[j]
fits: sum(j) size[j] * take[j] <= capacity weight penalty
"""
ITEMS = {
    "profit": {"map": 9, "rope": 6, "stove": 11, "tent": 5},
    "size": {"tent": 3, "stove": 7, "rope": 3, "map": 4},
    "bonus": coo_array(([2, 1], ([0, 3], [1, 2])), shape=(4, 4)),
}
HEADER = struct.Struct("=4sHBBI")


def pass_frame(source, target, mark, lines):
    header, files, _, _ = socket.recv_fds(source, HEADER.size, 64, socket.MSG_WAITALL)
    if not header:
        return False
    size = HEADER.unpack(header)[-1]
    frame = header + (source.recv(size, socket.MSG_WAITALL) if size else b"")
    lines.append(f"{mark} {frame.hex()}\n")
    socket.send_fds(target, [frame], files)
    return True


def relay(listener, path, lines):
    with listener.accept()[0] as client, socket.socket(socket.AF_UNIX) as server:
        server.connect(path)
        ways = {client: (server, ">"), server: (client, "<")}
        while all(pass_frame(end, *ways[end], lines) for end in select.select(ways, [], [])[0]):
            pass


def converse(server, scratch):
    first = server.load(KNAPSACK, name="camp/kit", **ITEMS)
    model = first.set(capacity=7)
    model.describe(weigh=True)
    model.estimate_density()
    model.overview()
    model.export(scratch / "kit.lp")
    assert len(model.structure.bit_element) == 7
    model.submit([[1, 1, 1, 1, 0, 0, 0], [0, 0, 1, 0, 0, 0, 0], [1, 1, 0, 0, 0, 0, 0]])
    model.pool()
    for layout in "packed", "upper", "symmetric", "csr":
        model.view(layout, dtype="f32").close()
    model.view("symmetric", dtype="f32", rows=range(2, 5)).close()
    with model.draft("packed", "i32") as draft:
        draft.seal("sealed", constant=0.5).close()
    server.build("binary x[2]\nminimize x[0] - 2 * x[0] * x[1]", name="turned", maximize=True)
    server.load("binary x\nminimize x", name="dropped").close()
    server.drop("dropped")
    with contextlib.suppress(qog.Error):
        server.open("dropped")
    server.open("camp/kit@2").close()
    server.models()
    server.status()
    server.watch("camp/kit")
    server.stop(force=True)


def record(folder, scratch):
    os.environ.update({f"XDG_{name}": str(scratch) for name in ("RUNTIME_DIR", "CACHE_HOME")})
    real, lines = str(scratch / "real"), []
    direct = qog.connect(real, backend="cpu", state_dir=scratch / "state")
    with direct, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(scratch / "relay"))
        listener.listen()
        threading.Thread(target=relay, args=(listener, real, lines), daemon=True).start()
        try:
            converse(qog.connect(scratch / "relay", start="never"), scratch)
        finally:
            with contextlib.suppress(qog.NoServerError):
                direct.stop(force=True)
    shutil.copytree(scratch / "state", folder / "state", ignore=shutil.ignore_patterns("lock"))
    (folder / "conversation.txt").write_text("".join(lines))
    for library in "qog", "qog-solve", "qog-cluster":
        command = ["nm", "-D", "--defined-only", "-j", f"build/lib/lib{library}.so.0"]
        (folder / f"lib{library}.txt").write_bytes(subprocess.check_output(command))


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    target.mkdir()
    with tempfile.TemporaryDirectory() as name:
        record(target, Path(name))
