"""Labels: any hashable object goes to the server as text, and comes back as itself."""

import json
import numbers
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, TypeAlias

from ._convert import decode, items
from .errors import InvalidError

Labels: TypeAlias = tuple[Hashable, ...]
Book: TypeAlias = dict[str, Hashable]

# By table and axis. The table "" stands for any.
Books: TypeAlias = dict[tuple[str, int], Book]


def _plain(label: object) -> object:
    if isinstance(label, tuple):
        return [_plain(part) for part in label]
    return int(label) if isinstance(label, numbers.Integral) else str(label)


def spell(label: object) -> str:
    """A tuple is spelled as JSON, as it is when it comes from one of dimod's files."""
    if isinstance(label, tuple):
        text = json.dumps(_plain(label), ensure_ascii=False, separators=(",", ":"))
    else:
        text = str(label)
    return text.encode(errors="backslashreplace").decode().replace("\0", "\\0")


def write_labels(labels: Sequence[Hashable]) -> list[str]:
    """Equal labels get one text, and unequal ones, such as 1 and "1", different texts."""
    texts = {label: spell(label) for label in labels}
    # Not by position, since tables may list the same labels in different orders.
    for by_type in (True, False):
        uses = Counter(texts.values())
        if len(uses) == len(texts):
            break
        for label, text in texts.items():
            if uses[text] > 1 and not (isinstance(label, str) and label == text):
                texts[label] = f"{text} ({type(label).__name__ if by_type else hash(label)})"
    else:
        for text, count in Counter(texts.values()).most_common(1):
            if count > 1:
                raise InvalidError(f"two labels differ but are both spelled {text!r}; rename one")
    return [texts[label] for label in labels]


def read_texts(labels: Any) -> list[str]:
    return [decode(name) for name in labels.names[: labels.count]] if labels.count else []


class Axes:
    """The labels along each axis of one model, by the name of its size."""

    def __init__(self, info: Any, books: Books) -> None:
        self._texts: dict[bytes, list[str]] = {}
        self._labels: dict[bytes, Labels] = {}
        for table in items(info.tables, info.table_count):
            for axis in range(table.rank):
                if table.labels[axis] and table.axes[axis] not in self._labels:
                    self._learn(table, axis, books)

    def _learn(self, table: Any, axis: int, books: Books) -> None:
        size, name = table.axes[axis], decode(table.name)
        if size not in self._texts:
            self._texts[size] = read_texts(table.labels[axis].contents)
        texts = self._texts[size]
        # The server adds and drops axes of length 1, so the book may be another axis's.
        places = [(name, axis), *(place for place in books if place[0] in (name, ""))]
        for book in (books[place] for place in places if place in books):
            if all(text in book for text in texts):
                self._labels[size] = tuple(book[text] for text in texts)
                return

    def labels_of(self, array: Any) -> tuple[Labels | None, ...]:
        return tuple(self._along(array, axis) for axis in range(array.rank))

    def _along(self, array: Any, axis: int) -> Labels | None:
        if not array.labels[axis]:
            return None
        size = array.axes[axis]
        if size not in self._labels:
            self._labels[size] = tuple(read_texts(array.labels[axis].contents))
        return self._labels[size]

    def labels_at(self, index: Iterable[int], names: Iterable[bytes | None]) -> Labels:
        """Those of a violation's indices, whose axes the server does not name."""
        pairs = zip(index, names, strict=False)
        return tuple(None if name is None else self._find(k, decode(name)) for k, name in pairs)

    def _find(self, position: int, text: str) -> Hashable:
        for size, texts in self._texts.items():
            if size in self._labels and texts[position : position + 1] == [text]:
                return self._labels[size][position]
        return text
