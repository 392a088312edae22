"""Undo and redo over whole states."""

from collections import deque
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

State = TypeVar("State")

_DEPTH = 200  # steps; states share their unchanged parts, so each is small


class History(Generic[State]):
    """Steps that follow each other with the same `gesture`, such as a slider's drag, count as one."""

    def __init__(self) -> None:
        self._past: deque[tuple[str, State]] = deque(maxlen=_DEPTH)
        self._future: list[tuple[str, State]] = []
        self._gesture: Hashable = None

    @property
    def undo_label(self) -> str | None:
        return self._past[-1][0] if self._past else None

    @property
    def redo_label(self) -> str | None:
        return self._future[-1][0] if self._future else None

    @property
    def in_gesture(self) -> bool:
        return self._gesture is not None

    def record(self, label: str, before: State, gesture: Hashable = None) -> None:
        if gesture is None or gesture != self._gesture:
            self._past.append((label, before))
        self._gesture = gesture
        self._future.clear()

    def amend(self, change: Callable[[State], State]) -> None:
        """For what is no step, and must hold whatever is undone or redone."""
        self._past = deque(((label, change(state)) for label, state in self._past), _DEPTH)
        self._future = [(label, change(state)) for label, state in self._future]

    def clear(self) -> None:
        self._past.clear()
        self._future.clear()
        self.end_gesture()

    def end_gesture(self) -> None:
        self._gesture = None

    def undo(self, now: State) -> State:
        label, before = self._past.pop()
        self._future.append((label, now))
        self.end_gesture()
        return before

    def redo(self, now: State) -> State:
        label, after = self._future.pop()
        self._past.append((label, now))
        return after
