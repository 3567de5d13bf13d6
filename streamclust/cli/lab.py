"""The workbench's commands."""

import typer

commands = typer.Typer()
