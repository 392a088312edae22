"""Keeping what was worked out for the last few faces, and letting go of it."""

import functools
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")

_CLEARS: list[Callable[[], None]] = []


def face_cache(size: int) -> "Callable[[Callable[..., Result]], functools._lru_cache_wrapper[Result]]":
    """`functools.lru_cache`, for results that are of no use to the next picture."""

    def decorate(function: Callable[..., Result]) -> "functools._lru_cache_wrapper[Result]":
        cached = functools.lru_cache(size)(function)
        _CLEARS.append(cached.cache_clear)
        return cached

    return decorate


def forget_faces() -> None:
    """Empty every `face_cache`, or a batch's earlier photos would take up memory beside the present one."""
    for clear in _CLEARS:
        clear()
