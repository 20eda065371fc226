"""Numba's options, in one place.

Numba's cache does not notice an edit to a callee in another file, so a kernel calls only the
kernels of its own file.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.registry import cpu_target

from foveate.kernels.cache import cache_for

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "fastmath": True, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    compiled._cache = cache_for(function)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a small helper into each kernel that calls it."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


def load_compiler() -> None:
    """Do now what Numba would do at the first call of any kernel."""
    cpu_target.target_context.refresh()


def on_compile(started: Callable[[], None], finished: Callable[[], None]) -> None:
    """Call back around each compilation. They nest, and loading from the cache is none."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            started()

        def on_end(self, _: object) -> None:
            finished()

    event.register("numba:compile", Listener())
