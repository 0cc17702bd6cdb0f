"""A model's summary for a notebook."""

import html
from collections.abc import Iterable, Sequence

from .reports import Shape, Summary, ViewSummary
from .results import Result

_MOST_ROWS, _MOST_LABELS, _MOST_CHARACTERS = 20, 4, 200


def _cells(tag: str, row: Iterable[object]) -> str:
    texts = ("" if cell is None else str(cell)[:_MOST_CHARACTERS] for cell in row)
    # The class keeps MathJax away from labels with dollar signs.
    style = 'style="text-align:left" class="tex2jax_ignore mathjax_ignore"'
    return (
        "<tr>" + "".join(f"<{tag} {style}>{html.escape(text)}</{tag}>" for text in texts) + "</tr>"
    )


def _table(heads: Sequence[str], rows: Sequence[Iterable[object]]) -> str:
    more = [[f"and {len(rows) - _MOST_ROWS} more"]] if len(rows) > _MOST_ROWS else []
    body = "".join(_cells("td", row) for row in [*rows[:_MOST_ROWS], *more])
    return f"<table>{_cells('th', heads)}{body}</table>" if rows else ""


def _outline(array: Shape) -> tuple[str, str, str]:
    axes = [
        ", ".join(map(str, labels[:_MOST_LABELS])) + (", …" if len(labels) > _MOST_LABELS else "")
        for labels in array.labels
        if labels
    ]
    return array.name, " by ".join(map(str, array.shape)) or "scalar", "; ".join(axes)


def _view_name(view: ViewSummary) -> str:
    rows = "" if view.rows is None else f", rows {view.rows.start}:{view.rows.stop}"
    return (view.table or view.layout) + rows


def summary_html(summary: Summary, best: Result | None) -> str:
    found = best and f"{best.objective}{'' if best.feasible else ' (infeasible)'}"
    model = (summary.name or "(private)", summary.version, f"{summary.bits:,}", summary.sense)
    variables = [(*_outline(v), v.kind, f"{v.bits:,}") for v in summary.variables]
    constraints = [
        (c.name, "soft" if c.soft else "hard", c.form, c.weight, c.rule)
        for c in summary.constraints
    ]
    views = [(_view_name(v), v.dtype, f"{v.bytes:,}", v.leases) for v in summary.views]
    tables = (
        _table(
            ("model", "version", "bits", "sense", "offset", "best"),
            [(*model, summary.offset, found)],
        ),
        _table(("variable", "shape", "labels", "kind", "bits"), variables),
        _table(("constraint", "kind", "form", "weight", "rule"), constraints),
        _table(("table", "shape", "labels"), [_outline(table) for table in summary.tables]),
        _table(("parameter", "value"), list(summary.params.items())),
        _table(("view", "type", "bytes", "leases"), views),
        _table(("warning",), [(warning,) for warning in summary.warnings]),
    )
    return f"<div>{''.join(tables)}</div>"
