"""Commands that run the service: run and route."""

import typer

commands = typer.Typer()
