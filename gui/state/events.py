"""Signals without Qt."""

from collections.abc import Callable


class Event:
    """Calls its listeners, in the order that they were added."""

    def __init__(self) -> None:
        self._listeners: list[Callable[[], object]] = []

    def connect(self, listener: Callable[[], object]) -> None:
        self._listeners.append(listener)

    def emit(self) -> None:
        for listener in self._listeners:
            listener()
