from collections.abc import Iterator
from importlib import import_module

from django.urls import URLPattern, include, path

from memory.api import manual, monitoring
from memory.api.endpoints import Endpoint
from memory.api.mcp.protocol import mcp
from memory.api.operations import OPERATIONS

# In the order of /api/docs. Load and save come first, since patterns are tried in order.
_SUBJECTS = "turns channel long_term records figures debugger reruns corrections review contacts collections transfer"
for subject in _SUBJECTS.split():
    import_module(f"memory.api.routes.{subject}")


def _operation_patterns() -> Iterator[URLPattern]:
    for route in dict.fromkeys(operation.path for operation in OPERATIONS):
        endpoint = Endpoint([operation for operation in OPERATIONS if operation.path == route])
        word = [part for part in route.split("/") if not part.startswith("<")][-1]
        # "executions" names the list, and "execution" one of them.
        name = endpoint.first.name or (word.removesuffix("s") if route.endswith(">") else word)
        # With and without the slash, since n8n turns a redirected POST into an empty GET.
        yield from (path(route + slash, endpoint, name=f"api_{name}") for slash in ("/", ""))


_MCP = [path(route, mcp, name="api_mcp") for route in ("mcp/", "mcp")]
urlpatterns = [path("api/v1/", include([*_operation_patterns(), *_MCP])), *monitoring.urlpatterns, *manual.urlpatterns]
