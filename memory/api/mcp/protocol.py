"""Stateless Streamable HTTP: each POST holds one JSON-RPC message, and gets its answer as JSON."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt

from memory.api.calls import Call, named_fields
from memory.api.endpoints import as_refusal, refusal_reply, reply
from memory.api.mcp.tools import TOOLS, Tool
from memory.api.reading import read_raw_body
from memory.engine.errors import Refusal
from memory.engine.requests.names import NAME_FIELDS
from memory.engine.requests.unknown_names import refuse_unknown
from memory.engine.values import Cleaner, Json, JsonObject, compact, is_deeper_than, loads
from memory.services.erasure.finishing import finish_erasures
from tembory_admin import __version__

_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26")
_MOST_BYTES = 100_000
_MOST_NESTING = 20
_PARSE_ERROR, _BAD_REQUEST, _NO_METHOD, _BAD_PARAMS = -32700, -32600, -32601, -32602


@csrf_exempt
def mcp(request: HttpRequest) -> HttpResponse:
    call = Call(request)
    try:
        call.authorize(None)
        if request.method != "POST":
            raise Refusal("This route takes POST. It opens no stream.", code="method_not_allowed", status=405)
        address = named_fields(request.GET)
        refuse_unknown(address, {*NAME_FIELDS, "collections"})
        return _answer(call, address, read_raw_body(request))
    except Exception as error:
        response = refusal_reply(as_refusal(error))
        response["Allow"] = "POST"
        return response


def _answer(call: Call, address: JsonObject, raw: bytes) -> HttpResponse:
    try:
        message = loads(raw) if len(raw) <= _MOST_BYTES else None
    except (ValueError, RecursionError):
        return _error(None, _PARSE_ERROR, "The body is not JSON.", 400)
    if not isinstance(message, dict) or is_deeper_than(message, _MOST_NESTING):
        return _error(None, _BAD_REQUEST, f"Send one JSON-RPC message of up to {_MOST_BYTES:,} bytes.", 400)
    message = Cleaner().value(message)
    if "id" not in message or "method" not in message:
        return HttpResponse(status=202)
    number, method, params = message["id"], message["method"], message.get("params") or {}
    if not isinstance(params, dict) or not isinstance(arguments := params.get("arguments") or {}, dict):
        return _error(number, _BAD_PARAMS, "params and arguments must be objects.")
    tools = {tool.name: tool for tool in TOOLS if _is_offered(tool, call, address)}
    result: JsonObject
    if method == "initialize":
        version = params["protocolVersion"] if params.get("protocolVersion") in _VERSIONS else _VERSIONS[0]
        about = {"name": "tembory-admin", "version": __version__}
        result = {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": about}
    elif method in ("ping", "tools/list"):
        result = {} if method == "ping" else {"tools": [tool.described() for tool in tools.values()]}
    elif method != "tools/call":
        return _error(number, _NO_METHOD, "This server has only tools.")
    elif tool := tools.get(str(params.get("name"))):
        result = _run(tool, call, address, arguments)
    else:
        return _error(number, _BAD_PARAMS, f"This key and address have these tools: {', '.join(tools) or 'none'}.")
    return reply({"jsonrpc": "2.0", "id": number, "result": result})


def _is_offered(tool: Tool, call: Call, address: JsonObject) -> bool:
    """An address that names a customer is an agent's. It must not read the others, whatever its key may do."""
    return tool.permission in call.key.permissions and (tool.permission == "memory" or not address)


def _run(tool: Tool, call: Call, address: JsonObject, arguments: JsonObject) -> JsonObject:
    try:
        finish_erasures(call.project)
        text, failed = compact(tool.run(call, address, arguments)), False
    except Refusal as refusal:
        text, failed = refusal.detail, True
    return {"content": [{"type": "text", "text": text}], "isError": failed}


def _error(number: Json, code: int, message: str, status: int = 200) -> HttpResponse:
    return reply({"jsonrpc": "2.0", "id": number, "error": {"code": code, "message": message}}, status)
