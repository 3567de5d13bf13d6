"""The one way that loops are compiled."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first use and keep the result on disk. Other threads run meanwhile, Kafka's among them."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inner(function: Function) -> Function:
    """Compile a function that allocates nothing.

    Numba can then skip counting references to its arrays, which would cost more than the work itself.
    """
    options = {
        "_nrt": False,
        "fastmath": {"reassoc", "contract"},
        "no_cfunc_wrapper": True,
        "forceinline": True,
    }
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function))


class _FirstRunNotice(event.Listener):
    """Explains the wait. Numba fires this event only when its disk cache has no answer."""

    told = False

    def on_start(self, _: event.Event) -> None:
        if not self.told:
            self.told = True
            logging.getLogger("streamclust").warning("Compiling the engine. This happens once per install.")

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _FirstRunNotice())
