"""Watching for new versions, better solutions and drops."""

import math
import threading
import time
import weakref
from collections import deque
from dataclasses import dataclass

from . import _structs
from ._convert import Number, encode
from ._library import Handle, Resource, ask, call, lib
from .reports import record_of

_GLANCE_SECONDS = 0.05


@dataclass(frozen=True)
class Event:
    """`kind` is "version", "solution" or "drop". Only a solution has the last three fields."""

    kind: str
    name: str
    version: int
    energy: Number | None
    objective: Number | None
    feasible: bool | None


class Mailroom:
    """A connection has one stream of events. Whoever reads it does so for all its watches."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._joining = threading.Lock()  # readers give way to its holder, whom they could starve
        self._watches: list[weakref.ref[Watch]] = []

    def join(self, server: Handle, watch: "Watch") -> None:
        call(lib.server_watch, server, encode(watch.name))
        with self._joining, self._lock:
            while self._deliver(server, 0):  # what came before is not for the new watch
                pass
            self._watches = [*(other for other in self._watches if other()), weakref.ref(watch)]

    def wait(self, server: Handle, seconds: float) -> None:
        if not self._joining.locked() and self._lock.acquire(blocking=False):
            try:
                self._deliver(server, seconds)
            finally:
                self._lock.release()
        else:
            time.sleep(seconds / 10)

    def _deliver(self, server: Handle, seconds: float) -> bool:
        answer = ask(lib.server_next_event, server, seconds).read(_structs.event)
        kind = _structs.EVENTS[answer.kind]
        if kind == "none":
            return False
        unset = dict.fromkeys(() if kind == "solution" else ("energy", "objective", "feasible"))
        event = record_of(Event, answer, kind=kind, **unset)
        for watch in (reference() for reference in self._watches):
            if watch and not watch.closed and watch.name in (None, event.name):
                watch._events.append(event)
        return True


class Watch(Resource):
    """An iterator over the events since it was made. It ends when it is closed."""

    def __init__(self, server: Handle, mailroom: Mailroom, name: str | None) -> None:
        super().__init__(server)
        self.name = name
        self._mailroom = mailroom
        self._events: deque[Event] = deque()
        mailroom.join(server, self)

    def __enter__(self) -> "Watch":
        return self

    def __iter__(self) -> "Watch":
        return self

    def __next__(self) -> Event:
        event = self.wait()
        if event is None:
            raise StopIteration
        return event

    def wait(self, seconds: float | None = None) -> Event | None:
        """The next event; or None once the time has run out, or the watch is closed."""
        left = math.inf if seconds is None else max(seconds, 0)
        deadline = time.monotonic() + left
        while not self._events and left >= 0 and (server := self._held):
            self._mailroom.wait(server, min(left, _GLANCE_SECONDS))
            left = deadline - time.monotonic()
        return self._events.popleft() if self._events else None
