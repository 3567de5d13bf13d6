"""Libraries that only the workbench and plots need, and that a plain install leaves out."""

from importlib import import_module
from types import ModuleType

from streamclust.errors import UserError


def extra(module: str, purpose: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        advice = "run pip install '.[lab]' in the checkout"
        raise UserError(f"{purpose} needs {module.split('.')[0]}: {advice}") from None
