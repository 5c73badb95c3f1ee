"""An operation is one function. Its parameters, reply shape and docstring give validation, the reply and the schema."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Annotated, Any, TypeVar

from django.db.models import QuerySet
from django.http import HttpResponseBase

from memory.api.calls import Call
from memory.engine.requests.declaring import Declaration, declaration
from memory.engine.requests.readers import Text, limit_field
from memory.engine.requests.shapes import Shape, member, render, shape
from memory.engine.values import JsonObject
from memory.services.store.paging import newest_page

F = TypeVar("F", bound=Callable[..., object])
OPERATIONS: list["Operation"] = []
_WARNINGS = shape(warnings=member(list[str], "What was ignored or mended."))


@dataclass(frozen=True, slots=True)
class Paging:
    limit: Annotated[int, limit_field(50, 200)]
    cursor: Annotated[Text, "From the `next` link."]


@dataclass(frozen=True)
class Operation:
    # Takes the call, the parts of the path, and its declared fields.
    handler: Callable[..., object]
    method: str
    path: str
    # The shape that the handler's result is read into. A list's is that of one row.
    reply: Shape
    tag: str
    # None lets in any valid key.
    permission: str | None
    # The handler returns a queryset, which is sent in pages, newest first by this column.
    paged_by: str = ""
    # Fields that are accepted without a warning, and not used.
    ignores: Collection[str] = ()
    # An unknown field is a 400, since ignoring it would export or erase more than was meant.
    strict: bool = False
    # Part of a live turn, which does not wait for an erasure to finish.
    is_live: bool = False
    # Reads the handler's arguments from the call, where the declaration alone cannot.
    read: Callable[[Call], dict[str, object]] | None = None
    # Told of each request that is turned away.
    on_refusal: Callable[..., None] | None = None
    # The path's name in logs and metrics, where its last word will not do.
    name: str = ""
    # The status of a success, where the handler makes its own response.
    status: int = 200
    # The parts of the path, the query and the body of a request that works as it is, after those declared before it.
    example: JsonObject | None = None
    # Replaces parts of the generated OpenAPI operation, for a body or a reply that is a file.
    openapi: JsonObject = field(default_factory=dict)

    @property
    def declared(self) -> Declaration:
        return declaration(self.handler)

    @cached_property
    def fields(self) -> Shape:
        return self.declared.shape | (declaration(Paging).shape if self.paged_by else {})

    @cached_property
    def accepted(self) -> frozenset[str]:
        return self.declared.accepted.union(self.fields, self.ignores)

    @cached_property
    def has_body(self) -> bool:
        return self.method in ("POST", "PATCH") and "requestBody" not in self.openapi

    @property
    def whole_reply(self) -> Shape:
        page = shape(results=[self.reply], next=member(str | None, "The address of the next page."))
        return (page if self.paged_by else self.reply) | _WARNINGS

    def run(self, call: Call, **path: object) -> JsonObject | HttpResponseBase:
        """Call it once `call.fields` holds the body or the query."""
        result = self.handler(call, **path, **self.read(call) if self.read else self.declared.read(call.fields))
        if isinstance(result, HttpResponseBase):
            return result
        reply: JsonObject
        reply = self._page(call, result) if isinstance(result, QuerySet) else render(self.reply, result, call.origin)
        warnings = list(dict.fromkeys([*call.warnings, *reply.get("warnings", ())]))
        return reply | {"warnings": warnings} if warnings or self.has_body else reply

    def _page(self, call: Call, rows: QuerySet[Any]) -> JsonObject:
        found, cursor = newest_page(rows, self.paged_by, **declaration(Paging).read(call.fields))
        return {"results": render([self.reply], found, call.origin), "next": cursor and call.address(cursor=cursor)}


class Routes:
    """Declares the operations of one subject, as in `@api.post("close", CLOSED)`. Options are those of `Operation`."""

    def __init__(self, *, tag: str, permission: str | None) -> None:
        declare = partial(_declare, tag=tag, permission=permission)
        self.get, self.post, self.put = partial(declare, "GET"), partial(declare, "POST"), partial(declare, "PUT")
        self.patch, self.delete = partial(declare, "PATCH"), partial(declare, "DELETE")


def _declare(method: str, path: str, reply: Shape, **options: Any) -> Callable[[F], F]:
    def register(handler: F) -> F:
        OPERATIONS.append(Operation(handler, method, path, reply, **options))
        return handler

    return register
