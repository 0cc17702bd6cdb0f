"""Lays the suites' rows out as panels, which become Markdown tables and a chart."""

import importlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .harness import Row

CHART_COLUMNS = 3


@dataclass(frozen=True)
class Panel:
    title: str
    rows: list[Row]
    x: str
    """The key of the rows that runs across."""
    y: str
    x_label: str
    y_label: str
    cell: Callable[[Row], str]


def spell(seconds: float) -> str:
    if seconds >= 99.5:
        return f"{seconds:,.0f} s"
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def group(rows: list[Row], key: str) -> dict[Any, list[Row]]:
    groups: dict[Any, list[Row]] = {}
    for row in (row for row in rows if key in row):
        groups.setdefault(row[key], []).append(row)
    return groups


def build_cell(row: Row) -> str:
    cold = f" ({spell(row['cold_seconds'])})" if "cold_seconds" in row else ""
    writing = f", {spell(row['device_seconds'])} writing" if row.get("device_seconds") else ""
    narrow = f" {row['dtype']}" if row["peer"].endswith("narrow") else ""
    return spell(row["warm_seconds"]) + cold + writing + narrow


def handoff_cell(row: Row) -> str:
    return spell(row["seconds"])


def solve_cell(row: Row) -> str:
    return f"{row['objective']:,.10g} in {spell(row['seconds'])}"


def with_gaps(rows: list[Row]) -> list[Row]:
    """Without a best known value, the gap is to the best in this run."""
    best = max if rows[0]["sense"] == "maximize" else min
    goal = rows[0]["best_known"] or best(row["objective"] for row in rows)
    return [
        row | {"step": step + 1, "gap": 100 * abs(row["objective"] / goal - 1)}
        for own in group(rows, "peer").values()
        for step, row in enumerate(own)
    ]


def lay_out(suites: dict[str, list[Row]]) -> Iterator[Panel]:
    fills = [row for row in suites.get("build", []) if "size" in row and "problem" not in row]
    for problem, rows in group(suites.get("build", []), "problem").items():
        rows += fills
        title = f"Building {problem}: warm (cold)"
        yield Panel(title, rows, "size", "warm_seconds", "bits", "time, warm", build_cell)
    for size, rows in group(suites.get("handoff", []), "size").items():
        title = f"Handing over {size:,} bits"
        yield Panel(title, rows, "consumers", "seconds", "consumers", "time", handoff_cell)
    for instance, rows in group(suites.get("solve", []), "instance").items():
        known = rows[0]["best_known"]
        title = f"Solving {instance}" + (f": best known {known:,.10g}" if known else "")
        yield Panel(title, with_gaps(rows), "seconds", "gap", "time", "gap, %", solve_cell)


def write_table(panel: Panel) -> Iterator[str]:
    across, label = ("step", "effort") if panel.x == "seconds" else (panel.x, panel.x_label)
    columns = sorted(group(panel.rows, across))
    yield f"## {panel.title}\n"
    yield "| " + " | ".join([label.capitalize(), *(f"{column:,}" for column in columns)]) + " |"
    yield "|---" * (len(columns) + 1) + "|"
    for peer, rows in group(panel.rows, "peer").items():
        cells = {row[across]: panel.cell(row) for row in rows if panel.y in row}
        yield "| " + " | ".join([peer, *(cells.get(column, "") for column in columns)]) + " |"
    yield ""


def write_markdown(facts: dict[str, Any], suites: dict[str, list[Row]]) -> Iterator[str]:
    versions = ", ".join(f"{name} {version}" for name, version in facts["versions"].items())
    yield f"# QoG and its peers\n\n{facts['device']}, {facts['threads']} threads. {versions}.\n"
    for panel in lay_out(suites):
        yield from write_table(panel)
    for kind in ("failed", "skipped"):
        rows = [(suite, row) for suite, rows in suites.items() for row in rows if kind in row]
        yield from [f"## {kind.capitalize()}\n"] if rows else []
        for suite, row in rows:
            where = (str(row[key]) for key in ("problem", "size", "consumers") if key in row)
            yield f"- {row['peer']} ({' '.join([suite, *where])}): {row[kind]}"
        yield from [""] if rows else []


def label_ticks(axis: Any, limits: tuple[float, float], key: str) -> None:
    """Matplotlib labels every minor tick of a short logarithmic axis, and those labels overlap."""
    ticker, (low, high) = importlib.import_module("matplotlib.ticker"), limits
    if key != "gap":
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
    write = spell if key.endswith("seconds") else "{:,g}".format
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: write(value)))
    axis.set_minor_formatter(ticker.NullFormatter())


def choose_styles(panels: list[Panel]) -> dict[str, dict[str, Any]]:
    """The variants of a peer share a colour."""
    peers = list(group([row for panel in panels for row in panel.rows if panel.y in row], "peer"))
    families = {peer: peer.partition(",")[0] for peer in peers}
    others = [family for family in dict.fromkeys(families.values()) if family != "QoG"]
    styles = {}
    for peer, family in families.items():
        place = [name for name in peers if families[name] == family].index(peer)
        styles[peer] = {
            "color": "black" if family == "QoG" else f"C{others.index(family)}",
            "linewidth": 2.5 if family == "QoG" else 1.2,
            "linestyle": ("-", "--", ":")[place % 3],
            "marker": ".",
        }
    return styles


def draw_panel(axes: Any, panel: Panel, styles: dict[str, dict[str, Any]]) -> None:
    timed = [row for row in panel.rows if panel.y in row]
    for peer, rows in group(timed, "peer").items():
        axes.plot([row[panel.x] for row in rows], [row[panel.y] for row in rows], **styles[peer])
    axes.set(title=panel.title.split(": warm")[0], xscale="log")
    axes.set(xlabel=panel.x_label, ylabel=panel.y_label)
    if panel.y == "gap":
        axes.set_yscale("symlog", linthresh=0.01)
        axes.set_ylim(-0.001, 2 * max(0.01, *(row["gap"] for row in timed)))
    else:
        axes.set_yscale("log")
    label_ticks(axes.xaxis, axes.get_xlim(), panel.x)
    label_ticks(axes.yaxis, axes.get_ylim(), panel.y)
    if panel.x != "seconds":
        axes.set_xticks(sorted(group(timed, panel.x)))
    axes.grid(alpha=0.3)


def draw_chart(title: str, suites: dict[str, list[Row]], path: Path) -> None:
    """Each suite's panels are followed by its legend, in a cell of its own."""
    cells: list[tuple[Panel | None, dict[str, dict[str, Any]]]] = []
    for suite, rows in suites.items():
        panels = [p for p in lay_out({suite: rows}) if any(p.y in row for row in p.rows)]
        styles = choose_styles(panels)
        cells += [(panel, styles) for panel in (*panels, None) if panels]
        cells += [(None, {})] * (-len(cells) % CHART_COLUMNS if len(suites) > 1 else 0)
    columns = min(len(cells), CHART_COLUMNS) or 1
    lines = math.ceil(len(cells) / columns) or 1
    figure = importlib.import_module("matplotlib.figure").Figure(
        figsize=(5.5 * columns, 4.2 * lines), layout="constrained"
    )
    figure.suptitle(title)
    for k, (panel, styles) in enumerate(cells):
        axes = figure.add_subplot(lines, columns, k + 1)
        if panel:
            draw_panel(axes, panel, styles)
            continue
        axes.set_axis_off()
        if keys := [axes.plot([], [], label=peer, **style)[0] for peer, style in styles.items()]:
            axes.legend(handles=keys, loc="center left", frameon=False, handlelength=4)
    figure.savefig(path, dpi=100)
