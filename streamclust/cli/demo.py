"""The demo command."""

import typer

commands = typer.Typer()
