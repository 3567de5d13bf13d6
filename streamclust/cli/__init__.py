"""Arguments in, tables out. Heavy imports stay inside the command that needs them."""

import gc
import os
import sys
from typing import Annotated

import typer

from streamclust.cli import (
    alerts,
    briefs,
    categories,
    demo,
    files,
    lab,
    service,
    sources,
    subscriptions,
    up,
    web,
)
from streamclust.errors import UserError

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for module in (up, demo, files, subscriptions, alerts, categories, briefs, sources, service, web, lab):
    app.add_typer(module.commands)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"streamclust {version('streamclust')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Live headlines from a stream of posts."""


def main() -> None:
    gc.set_threshold(50_000)  # imports and batches make many objects and few cycles
    # NumPy's idle threads would each spin for a tenth of a second, from the moment that it is imported.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")  # the logarithm of a number of cycles
    # A console that cannot show a letter prints "?" for it, which is better than no table.
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    try:
        app(prog_name="streamclust")
    except UserError as error:
        sys.exit(f"streamclust: {error}")
    finally:
        gc.freeze()  # or the last collection spends a fifth of a second on Numba's objects
