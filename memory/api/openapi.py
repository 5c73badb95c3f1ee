"""Describes routes for /api/schema. Replies are plain dicts, so their shapes are given as JSON Schema."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from drf_spectacular.utils import OpenApiParameter, extend_schema

from memory.engine.values import Json, JsonObject

F = TypeVar("F", bound=Callable[..., Any])
_ERRORS = {
    "400": "Bad input. `detail` says what is wrong and how to mend it.",
    "401": "No key, or one that is unknown, revoked or expired.",
    "403": "The key lacks the permission.",
    "404": "No such object in the key's project.",
    "409": "The request conflicts with what is stored.",
    "413": "Past a size limit.",
    "429": "Past the key's rate limit. See `Retry-After`.",
    "503": "The database is unavailable and nothing was stored. See `Retry-After`.",
}


def typed(kind: str, description: str = "", **keywords: object) -> JsonObject:
    """`kind` is a JSON Schema type, or "any"; a trailing ? also allows null."""
    schema: JsonObject = {} if kind == "any" else {"type": kind.removesuffix("?")}
    schema |= {"nullable": True} if kind.endswith("?") or kind == "any" else {}
    return schema | ({"description": description} if description else {}) | keywords


def shape(properties: Mapping[str, Json], *, required: Iterable[str] = ()) -> JsonObject:
    """An object. A property is a schema, or the `kind` of one."""
    schemas = {name: typed(value) if isinstance(value, str) else value for name, value in properties.items()}
    return {"type": "object", "properties": schemas} | ({"required": names} if (names := list(required)) else {})


def many(item: JsonObject | str, description: str = "") -> JsonObject:
    return typed("array", description, items=typed(item) if isinstance(item, str) else item)


def page_of(item: JsonObject) -> JsonObject:
    return shape({"results": many(item), "next": typed("string?", "The address of the next page.")})


def documented(
    summary: str,
    *,
    tag: str,
    reply: JsonObject,
    description: str = "",
    body: JsonObject | None = None,
    query: Mapping[str, JsonObject] | None = None,
    operation_id: str | None = None,
) -> Callable[[F], F]:
    parameters = [
        OpenApiParameter(name, schema, description=schema.get("description", ""))
        for name, schema in (query or {}).items()
    ]
    return extend_schema(
        summary=summary,
        description=description or summary,
        tags=[tag],
        operation_id=operation_id,
        request={"application/json": body} if body else None,
        parameters=parameters,
        responses={(200, "application/json"): reply},
    )


def without_trailing_slashes(endpoints: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    return [endpoint for endpoint in endpoints if not endpoint[0].endswith("/")]


def with_keys_and_errors(result: JsonObject, **_: object) -> JsonObject:
    components = result.setdefault("components", {})
    components["securitySchemes"] = {
        "bearer": {"type": "http", "scheme": "bearer"},
        "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
    }
    error = shape({"detail": "string", "code": "string", "field": "string?"}, required=["detail", "code"])
    components.setdefault("schemas", {})["Error"] = error
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    components["responses"] = {status: {"description": text, "content": content} for status, text in _ERRORS.items()}
    for route, operations in result["paths"].items():
        for operation in operations.values() if route.startswith("/api/v1/") else ():
            operation["security"] = [{"bearer": []}, {"header": []}]
            for status in _ERRORS:
                operation["responses"].setdefault(status, {"$ref": f"#/components/responses/{status}"})
    return result
