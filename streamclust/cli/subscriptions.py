"""Commands on subscriptions: subscribe, unsubscribe, headlines and status."""

import typer

commands = typer.Typer()
