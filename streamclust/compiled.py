"""The one way that loops are compiled."""

import logging
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from streamclust.errors import UserError

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba renews its cache when a function's own file changes, but not when a function that it calls does.
# A checksum of all compiled sources in the function's name makes an upgrade miss the old cache.
_FILES = sorted(
    file for part in ("*.py", "engine/*/*.py", "text/*.py") for file in Path(__file__).parent.glob(part)
)
_CHECKSUM = zlib.crc32(
    b"".join(source for source in map(Path.read_bytes, _FILES) if b"streamclust.compiled" in source)
)


def compiled(function: Function, **options: Any) -> Function:
    """Compile on first use and keep the result on disk. Other threads run meanwhile, Kafka's among them."""
    function.__qualname__ += f"_{_CHECKSUM:08x}"
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function))
    except RuntimeError:
        raise UserError(
            "there is nowhere to keep compiled code; set NUMBA_CACHE_DIR to a writable folder"
        ) from None


def inner(function: Function) -> Function:
    """Compile a function that allocates nothing.

    Numba can then skip counting references to its arrays, which would cost more than the work itself.
    """
    return compiled(
        function, _nrt=False, forceinline=True, fastmath={"reassoc", "contract"}, no_cfunc_wrapper=True
    )


class _FirstRunNotice(event.Listener):
    """Explains the wait. Numba fires this event only when its disk cache has no answer."""

    told = False

    def on_start(self, _: event.Event) -> None:
        if not self.told:
            self.told = True
            logging.getLogger("streamclust").warning(
                "Compiling the engine, once for this install. It takes half a minute."
            )

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _FirstRunNotice())
