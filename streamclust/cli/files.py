"""Commands on files: cluster, feed and export."""

import typer

commands = typer.Typer()
