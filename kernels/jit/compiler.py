"""Numba's options, in one place."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, cast

import numba
from numba.core import event
from numba.core.registry import cpu_target

from foveate.kernels import COMPILING
from foveate.kernels.jit.cache import cache_for

_OPTIONS = {"nogil": True, "fastmath": True, "error_model": "numpy"}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk."""
    compiled = numba.njit(**_OPTIONS)(function)
    compiled._cache = cache_for(function)
    return cast(Function, compiled)


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a small helper into each kernel that calls it."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


def load_compiler() -> None:
    """Do now what Numba would do at the first call of any kernel."""
    cpu_target.target_context.refresh()


class _CompileListener(event.Listener):  # type: ignore[misc]
    """By default, says once why the first call is slow."""

    def __init__(self) -> None:
        self.started: Callable[[], None] = cache(
            lambda: logging.getLogger("foveate").warning(COMPILING)
        )
        self.finished: Callable[[], None] = lambda: None

    def on_start(self, compilation: Any) -> None:
        if _is_ours(compilation):
            self.started()

    def on_end(self, compilation: Any) -> None:
        if _is_ours(compilation):
            self.finished()


def _is_ours(compilation: Any) -> bool:
    """The caller's program may use Numba too."""
    return str(compilation.data["dispatcher"].py_func.__module__).startswith("foveate.")


_listener = _CompileListener()
event.register("numba:compile", _listener)


def on_compile(started: Callable[[], None], finished: Callable[[], None]) -> None:
    """Call back around each compilation. They nest, and loading from the cache is none."""
    _listener.started, _listener.finished = started, finished
