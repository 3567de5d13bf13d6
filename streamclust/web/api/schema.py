"""Describes msgspec's types in the OpenAPI document, where FastAPI knows only pydantic's."""

from typing import Any

import msgspec
from fastapi import FastAPI

_REFERENCE = "#/components/schemas/{name}"
_components: dict[str, Any] = {}


def answers(shape: Any, status: int = 200, media_type: str = "application/json") -> dict[str, Any]:
    """A route decorator's options, for a route that encodes its own answer."""
    return {"status_code": status, "responses": {status: _content(shape, media_type)}}


def takes(shape: Any) -> dict[str, Any]:
    """The same for a route that decodes its own body."""
    return {"openapi_extra": {"requestBody": _content(shape, "application/json")}}


def _content(shape: Any, media_type: str) -> dict[str, Any]:
    (schema,), components = msgspec.json.schema_components([shape], ref_template=_REFERENCE)
    _components.update(components)
    return {"content": {media_type: {"schema": schema}}}


def document(app: FastAPI) -> dict[str, Any]:
    whole = app.openapi()
    parts = whole.setdefault("components", {})
    schemas = parts.setdefault("schemas", {})
    schemas.pop("ValidationError", None)
    schemas["HTTPValidationError"] = {
        "type": "object",
        "description": "Every error has this shape.",
        "properties": {"detail": {"type": "string"}},
    }
    schemas.update(_components)
    parts["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return whole | {"security": [{"token": []}, {}]}
