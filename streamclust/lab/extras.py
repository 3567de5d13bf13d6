"""Libraries that only some of the workbench needs, and that a plain install leaves out."""

from importlib import import_module
from types import ModuleType

from streamclust.errors import UserError


def extra(module: str, purpose: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError:
        raise UserError(f"{purpose} needs {module.split('.')[0]}: pip install 'streamclust[lab]'") from None
