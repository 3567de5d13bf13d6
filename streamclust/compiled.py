"""The one way that loops are compiled."""

import logging
import zlib
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils, event, types
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys
from numba.extending import intrinsic

from streamclust.errors import UserError

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba renews its cache when a function's own file changes, but not when a function that it calls does.
# So each function's name gets a checksum of the files whose compiled functions call each other.
_FILES = sorted(
    file for part in ("*.py", "engine/*/**/*.py", "text/*.py") for file in Path(__file__).parent.glob(part)
)
_CHECKSUM = zlib.crc32(
    b"".join(source for source in map(Path.read_bytes, _FILES) if b"streamclust.compiled" in source)
)
_OPTIONS: Any = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: Function, **options: Any) -> Function:
    """Compile on first use and keep the result on disk. Other threads run meanwhile, Kafka's among them."""
    function.__qualname__ += f"_{_CHECKSUM:08x}"
    try:
        disk = _DiskCache(function)
    except RuntimeError:
        raise UserError(
            "there is nowhere to keep compiled code; set NUMBA_CACHE_DIR to a writable folder"
        ) from None
    dispatcher: Any = CPUDispatcher(function, targetoptions=_OPTIONS | options)
    dispatcher._cache = disk
    return cast(Function, dispatcher)


class _WithoutCallees(CompileResultCacheImpl):
    """Numba also stores the module of each function that is called, which only uncompiled code would read.

    Loading would import them all, and with them SciPy's linear algebra, which takes 0.15 s.
    """

    def reduce(self, cres: Any) -> Any:
        *own, _callees = super().reduce(cres)
        return *own, ()


class _DiskCache(FunctionCache):
    """Numba's own cache first imports all that compiling needs, which adds 0.2 s to every command."""

    _impl_class = _WithoutCallees

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def inner(function: Function) -> Function:
    """Compile a function that allocates nothing.

    Numba can then skip counting references to its arrays, which would cost more than the work itself.
    Most are called only by compiled code, so the way in from Python is compiled only if it is used.
    """
    options: Any = {"_nrt": False, "forceinline": True, "fastmath": {"reassoc", "contract"}}
    entry = cache(lambda: compiled(function, **options))

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return entry()(*arguments)

    # Compiled code that calls it is led to a version without that way in.
    callee = _Callee(function, targetoptions=_OPTIONS | options | {"no_cpython_wrapper": True})
    vars(call).update(callee=callee, _numba_type_=numba.typeof(callee))
    return cast(Function, call)


class _Callee(CPUDispatcher):
    """Takes every signed integer as 64 bits, or Numba would compile it again for each mix of widths."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        kinds = [types.int64 if kind in types.signed_domain else kind for kind in map(types.unliteral, args)]
        return super().get_call_template(kinds, kws)


def slicing(function: Function) -> Function:
    """Compile a function that returns part of an array, which an `inner` one may call but may not be."""
    return compiled(function, inline="always")


def _prefetch(_: Any, array: Any, at: Any) -> Any:
    """`prefetch(array, at)` has the processor start to load a row, and goes on without waiting for it.

    A look into a large table is mostly that wait. It reads nothing, so a row past the end does no harm.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows = context.make_array(array)(context, builder, arguments[0]).data
        row = builder.gep(rows, [context.cast(builder, arguments[1], at, numba.intp)])
        # LLVM's options: for reading, into all levels of the cache, as data.
        operands = [builder.bitcast(row, cgutils.voidptr_t), *map(cgutils.int32_t, (0, 3, 1))]
        kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), operands)

    return numba.void(array, at), emit


prefetch = cast(Callable[[Any, Any], None], intrinsic(_prefetch))


class _FirstRunNotice(event.Listener):
    """Explains the wait. Numba fires this event only when its disk cache has no answer."""

    told = False

    def on_start(self, _: event.Event) -> None:
        if not self.told:
            self.told = True
            logging.getLogger("streamclust").warning(
                "Compiling a part of the engine for its first use here. It takes up to a minute."
            )

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _FirstRunNotice())
