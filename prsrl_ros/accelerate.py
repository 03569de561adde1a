"""Compile scalar Python with Numba where it is installed; the results are the same without."""

import importlib
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _compile(function: Callable[..., Any], *helpers: Callable[..., Any]) -> object:
    try:
        numba = importlib.import_module("numba")
    except ImportError:
        return function
    for helper in helpers:
        numba.extending.register_jitable(helper)
    return numba.njit(cache=True)(function)


def accelerated(function: Function, *helpers: Callable[..., Any]) -> Function:
    """`function`, compiled with the `helpers` that it calls, or unchanged without Numba.

    Importing Numba is slow and takes much memory, so call this at first use, not at import.
    """
    return cast(Function, _compile(function, *helpers))
