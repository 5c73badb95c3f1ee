"""Walks every route as everyone who might ask for it."""

from itertools import chain

import pytest
from django.db import connection, transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from memory.models.keys import Permission
from memory.models.projects import Project, Role
from tests.support.clients import Api, sign_in
from tests.support.route_rules import API, OUTSIDE_PROJECTS, PAGES, SHARED_WORDS
from tests.support.traffic import one_of_everything, page_address

PANELS = ("sentToAgent", "slm", "tools", "io", "save", "memory", "conversation")


def routes(resolver=None):
    for pattern in (resolver or get_resolver()).url_patterns:
        yield from routes(pattern) if isinstance(pattern, URLResolver) else [pattern]


@pytest.fixture
def objects(api, project):
    return one_of_everything(api, project)


@pytest.fixture
def shop(db):
    return Project.objects.create(slug="shop", name="Shop")


def status(client, method, address):
    """Whatever the request changes is undone."""
    with transaction.atomic():
        response = client.generic(method, address, "{}", "application/json")
        transaction.set_rollback(True)
    return "sign in" if response.get("Location", "").startswith("/login?") else response.status_code


def names_an_object(kinds):
    return bool(set(kinds) - set(SHARED_WORDS))


def api_requests(objects):
    views = {route.name: route.callback for route in routes() if route.name in API}
    for name, rule in API.items():
        permission, *kinds = rule.split()
        address = reverse(name, args=[objects[kind] for kind in kinds]).rstrip("/")
        for method in views[name].operations:
            yield method, address, permission, kinds


def test_every_route_has_a_rule_and_every_rule_a_route():
    assert {route.name for route in routes()} == {*API, *PAGES, *chain(*OUTSIDE_PROJECTS.values())}


@pytest.mark.parametrize("role", Role)
def test_each_role_opens_what_its_rule_allows_and_no_more(project, objects, role):
    client, wrong = sign_in(project, role), []
    for name, rule in PAGES.items():
        for method, needed in zip(("GET", "POST"), rule.split()[:2], strict=True):
            got = status(client, method, page_address(name, objects))
            # The empty form names no file to delete.
            got = 400 if (name, got) == ("delete_file", 404) else got
            if got not in ((200, 204, 302, 400, 405, 409) if role.covers(Role(needed)) else (403,)):
                wrong.append((method, name, got))
    assert wrong == []


def test_strangers_and_other_projects_members_get_nothing(api, objects, shop):
    visitors = {"sign in": (Client(), api.client), 404: (sign_in(shop, "owner"),)}
    wrong = [
        (method, name, got)
        for expected, clients in visitors.items()
        for client in clients
        for name in PAGES
        for method in ("GET", "POST")
        if (got := status(client, method, page_address(name, objects))) != expected
    ]
    assert wrong == []


def test_an_object_cannot_be_reached_through_another_projects_address(objects, shop):
    neighbour = sign_in(shop, "owner")
    wrong = [
        (method, name, got)
        for name, rule in PAGES.items()
        for method in ("GET", "POST")
        if names_an_object(rule.split()[2:])
        and (got := status(neighbour, method, page_address(name, objects, "shop"))) not in (404, 405)
    ]
    for parameter in ("execution", "thread", "contact"):
        assert status(neighbour, "GET", f"/p/shop/export?format=json&{parameter}={objects[parameter]}") == 404
    assert wrong == []


def test_no_get_writes_anything(owner, objects):
    writes = []

    def note_writes(execute, sql, *arguments):
        # Totals and key use are brought up to date as they are read.
        derived = (
            "memory_rollup",
            "memory_keyuse",
            "last_used_at",
            "needs_counting",
            "counted",
            "lookup",
            "is_indexed",
        )
        if sql.startswith(("INSERT", "UPDATE", "DELETE")) and not any(name in sql for name in derived):
            writes.append(sql)
        return execute(sql, *arguments)

    with connection.execute_wrapper(note_writes):
        for name in PAGES:
            owner.get(page_address(name, objects))
    assert writes == []


def test_each_api_route_needs_its_permission(owner, project, objects):
    keys = {name: Api.for_project(project, [name]).client for name in Permission.values}
    wrong = []
    for method, address, needed, _ in api_requests(objects):
        for name, client in {**keys, "no key": Client(), "a session": owner}.items():
            expected = (401,) if name not in keys else (200, 201, 400, 404, 409) if needed in (name, "any") else (403,)
            wrong += [(method, address, name, got) for got in [status(client, method, address)] if got not in expected]
    assert wrong == []


def test_another_projects_key_finds_none_of_this_ones_objects(other_api, objects):
    # Notes that are sent to a name that is new to a project make that project's own collection, and these are empty.
    creating = {("POST", "notes"), ("PUT", "prices.md")}
    wrong = [
        (method, address, got)
        for method, address, _, kinds in api_requests(objects)
        if names_an_object(kinds)
        and (method, address.rpartition("/")[2]) not in creating
        and (got := status(other_api.client, method, f"{address}?value=prv_481")) != 404
    ]
    assert wrong == []


def test_routes_outside_projects(owner, api, settings):
    settings.METRICS_TOKEN = "for the monitor"
    for name in OUTSIDE_PROJECTS["signed in"]:
        assert [status(Client(), method, reverse(name)) for method in ("GET", "POST")] == ["sign in", "sign in"]
    assert [status(client, "GET", "/metrics") for client in (Client(), owner, api.client)] == [401, 401, 401]
    assert owner.post("/projects", {"name": "Mine"}).status_code == 403
    for address in ("/login", "/join/nope", "/healthz", "/api/schema", "/api/docs", "/api/nope"):
        assert "salon" not in Client().get(address).text.lower()


def test_a_viewer_of_a_masked_project_sees_no_phone_or_email_on_any_page(api, project, objects):
    found = ("find_customer", {"phone": 5511998877665}, {"customerId": "5511998877665", "email": "marina@example.com"})
    for _ in range(2):
        api.turn("Sou marina@example.com, (11) 99887-7665", "Achei", found, threadId="5511900000101")
    thread = page_address("thread", objects)
    addresses = [page_address(name, objects) for name in PAGES]
    addresses += [f"{thread}?turn={turn}&panel={panel}" for panel in PANELS for turn in (6, "next")]
    addresses += [f"{page_address(name, objects)}?q=sou" for name in ("search", "threads")]
    viewer, operator = sign_in(project, "viewer"), sign_in(project, "operator")
    Project.objects.update(mask_personal_data=True)
    personal = ("5511900000101", "5511998877665", "99887-7665", "marina@", "marina%40", "caio@")
    pages = {address: viewer.get(address, follow=True).text for address in addresses}
    assert [(address, value) for address, page in pages.items() for value in personal if value in page] == []
    assert "Achei" in pages[thread] and "marina@example.com" in operator.get(thread).text
