"""The OpenAPI schema, made from the declared operations."""

import inspect
import re

from memory.api.operations import OPERATIONS, Operation
from memory.engine.requests.shapes import Member, json_schema, member, shape
from memory.engine.values import JsonObject

_PATH_PART = re.compile(r"<(\w+):(\w+)>")
_INTRODUCTION = (
    "Memory for n8n agents: call **load** before the agent answers and **save** after. The examples work from top to "
    "bottom, and change the key's project. An operation that takes an id made by the server, such as an execution's, "
    "needs that id from an earlier reply."
)
_ERROR = shape(detail=member(str, required=True), code=member(str, required=True), field=str | None)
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


def openapi_schema() -> JsonObject:
    paths: dict[str, JsonObject] = {}
    for operation in OPERATIONS:
        address = "/api/v1/" + _PATH_PART.sub(r"{\2}", operation.path)
        paths.setdefault(address, {})[operation.method.lower()] = _described(operation)
    error = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Tembory Admin", "version": "1", "description": _INTRODUCTION},
        "security": [{"bearer": []}, {"header": []}],
        "paths": paths,
        "components": {
            "schemas": {"Error": json_schema(_ERROR)},
            "responses": {status: {"description": text, "content": error} for status, text in _ERRORS.items()},
            "securitySchemes": {
                "bearer": {"type": "http", "scheme": "bearer"},
                "header": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
            },
        },
    }


def content(kind: object, media_type: str = "application/json", **more: object) -> JsonObject:
    return {"description": "", "content": {media_type: {"schema": json_schema(kind), **more}}}


def _described(operation: Operation) -> JsonObject:
    summary, _, description = (inspect.getdoc(operation.handler) or "").partition("\n\n")
    in_path = {
        name: member(int if kind == "int" else str, required=True) for kind, name in _PATH_PART.findall(operation.path)
    }
    in_query = {} if operation.has_body else operation.fields
    given = operation.example or {}
    body = {name: value for name, value in given.items() if name not in in_path}
    example = {} if operation.example is None else {"example": body}
    responses = {str(operation.status): content(operation.whole_reply), **operation.openapi.get("responses", {})}
    return {
        "operationId": operation.handler.__name__,
        "summary": summary.removesuffix("."),
        "description": description or summary,
        "tags": [operation.tag],
        "parameters": [*_parameters("path", in_path, given), *_parameters("query", in_query, given)],
        **({"requestBody": content(operation.fields, "application/json", **example)} if operation.has_body else {}),
        **operation.openapi,
        "responses": {status: {"$ref": f"#/components/responses/{status}"} for status in _ERRORS} | responses,
    }


def _parameters(place: str, members: dict[str, Member], example: JsonObject) -> list[JsonObject]:
    return [
        {"name": name, "in": place, "required": part.required, "schema": json_schema(part)}
        | ({"description": part.keywords["description"]} if "description" in part.keywords else {})
        | ({"example": example[name]} if name in example else {})
        for name, part in members.items()
    ]
