"""The dashboard's pages, and the API's lists, on a small store and a large one."""

import re
import statistics
from http.cookies import SimpleCookie
from urllib.parse import urlencode, urljoin

from tests.benchmarks.report import Figure, ratio
from tests.benchmarks.stores import ADMIN
from tests.benchmarks.workload import make_turn

_BOOKED_SLOT = make_turn("sized-0", 7)["toolCalls"][1]["input"]["slotId"]
PAGES = {
    "projects": "/projects",
    "overview": "/p/salon/overview",
    "overview, 30 days": "/p/salon/overview?days=30",
    "report": "/p/salon/overview/report",
    "threads": "/p/salon/threads",
    "threads by tag": "/p/salon/threads?tag=vip",
    "threads by tool": "/p/salon/threads?tool=create_booking",
    "threads by finding": "/p/salon/threads?finding=tool_failed",
    "thread": "/p/salon/threads/50",
    "thread, tools panel": "/p/salon/threads/50?turn=10&panel=tools",
    "search for an id": f"/p/salon/search?q={_BOOKED_SLOT}",
    "search for a common word": "/p/salon/search?q=keratin",
    "findings": "/p/salon/findings",
    "findings of one kind": "/p/salon/findings/tool_failed",
    "contacts": "/p/salon/contacts",
    "contact": "/p/salon/contacts/50",
    "knowledge": "/p/salon/knowledge",
    "refused requests": "/p/salon/threads/refused",
    "API keys": "/p/salon/keys",
    "connect": "/p/salon/settings/connect",
    "imports": "/p/salon/settings/import",
    "memory settings": "/p/salon/settings",
    "model settings": "/p/salon/settings/models",
    "privacy settings": "/p/salon/settings/privacy",
    "alerts": "/p/salon/settings/alerts",
    "members": "/p/salon/settings/members",
    "audit log": "/p/salon/settings/audit",
    "GET /threads": "/api/v1/threads",
    "GET /executions": "/api/v1/executions",
}


def signed_in(target):
    """The headers of a signed-in browser that also holds the key."""
    connection, cookies = target.server.connect(), SimpleCookie()

    def send(*request):
        connection.request(*request)
        response = connection.getresponse()
        for header in response.headers.get_all("Set-Cookie", []):
            cookies.load(header)
        return response.read().decode()

    def headers():
        return {"Cookie": "; ".join(f"{name}={cookie.value}" for name, cookie in cookies.items())}

    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', send("GET", "/login"))[1]
    form = {"username": ADMIN["ADMIN_USER"], "password": ADMIN["ADMIN_PASSWORD"], "csrfmiddlewaretoken": token}
    send("POST", "/login", urlencode(form), headers() | {"Content-Type": "application/x-www-form-urlencoded"})
    connection.close()
    return headers() | target.client.headers


def pages_against_small_store(small, large, *, repeats, label, pages=PAGES):
    sides = [(target.client, signed_in(target)) for target in (large, small)]
    for name, path in pages.items():
        pairs = [[client.timed("GET", path, headers=headers)[0] for client, headers in sides] for _ in range(repeats)]
        large_ms, small_ms = map(statistics.median, zip(*pairs, strict=True))
        yield ratio(f"{name}, {label}", large_ms, small_ms, 1.5)


def script_size(target):
    headers = signed_in(target)
    page = target.client.timed("GET", "/p/salon/threads/1", headers=headers)[1].decode()
    sources = re.findall(r'<script[^>]*\ssrc="([^"]+)"', page)
    size = 0
    for source in sources:
        script = target.client.timed("GET", source, headers=headers)[1]
        size += len(script)
        imported = (urljoin(source, name) for name in re.findall(r'^import .*?"(\./[^"]+)"', script.decode(), re.M))
        sources += [address for address in imported if address not in sources]
    yield Figure("JavaScript on the thread page, uncompressed", size / 1000, 100, "KB", f"{len(sources)} files")
