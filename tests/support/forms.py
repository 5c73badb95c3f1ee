"""Reads a page's forms, and sends one as a browser would."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urljoin

from tests.support.route_rules import PAGES
from tests.support.traffic import page_address

PANELS = ("sentToAgent", "slm", "tools", "io", "save", "memory", "conversation")


@dataclass
class PageForm:
    address: str
    method: str
    values: dict = field(default_factory=dict)
    # The attributes of each field that a person can type in or choose from, by its name.
    fields: dict = field(default_factory=dict)
    # What each submit button adds to the values.
    buttons: list = field(default_factory=list)

    def send(self, client, *, follow=False, **typed):
        return client.post(self.address, self.values | typed, follow=follow)


class _Reader(HTMLParser):
    def __init__(self, address):
        super().__init__()
        self.address, self.forms, self.form, self.open_field = address, [], None, None

    def handle_starttag(self, tag, pairs):
        attributes = dict(pairs)
        name, value, kind = attributes.get("name"), attributes.get("value") or "", attributes.get("type", tag)
        if tag == "form":
            self.form = PageForm(urljoin(self.address, attributes.get("action")), attributes.get("method", "get"))
            self.forms.append(self.form)
        elif self.form is None:
            return
        elif tag == "button":
            self.form.buttons += [] if attributes.get("type") == "button" else [{name: value} if name else {}]
        elif tag == "option" and self.open_field:
            if "selected" in attributes or not self.form.values[self.open_field]:
                self.form.values[self.open_field] = [value]
        elif name and tag in ("input", "select", "textarea"):
            self.open_field = name if tag != "input" else None
            values = self.form.values.setdefault(name, [])
            if kind != "hidden":
                self.form.fields[name] = attributes | {"type": "text" if kind in ("input", "textarea") else kind}
            if kind not in ("select", "file") and (kind not in ("checkbox", "radio") or "checked" in attributes):
                values.append(value or ("on" if kind == "checkbox" else ""))

    def handle_data(self, text):
        if self.open_field and self.lasttag == "textarea":
            self.form.values[self.open_field] = [text.removeprefix("\n")]

    def handle_endtag(self, tag):
        self.form = None if tag == "form" else self.form
        self.open_field = None if tag in ("select", "textarea") else self.open_field


def forms_in(html, address):
    reader = _Reader(address)
    reader.feed(html)
    return reader.forms


def form_with(client, address, name):
    """The page's first form that posts a field or a button of this name."""
    found = (form for form in forms_in(client.get(address).text, address) if form.method == "post")
    return next(form for form in found if name in form.values or any(name in button for button in form.buttons))


def every_page(objects):
    """The address of every route, and of every panel and view of a turn."""
    turn = f"{page_address('thread', objects)}?turn=2"
    views = ("left-out", "changed", "raw", "replay&preset=productionNano")
    return [
        *(page_address(name, objects) for name in PAGES if name != "connect_workflow"),
        *(f"{turn}&panel={panel}" for panel in PANELS),
        *(f"{turn}&view={view}" for view in views),
        f"{turn}&explain=prv_481",
        f"{page_address('thread', objects)}?turn=next",
    ]


def every_form(client, objects):
    """Each form that a page of the project posts, once."""
    found = {}
    for address in every_page(objects):
        if (response := client.get(address)).status_code == 200 and not response.streaming:
            for form in forms_in(response.text, address):
                if form.method == "post" and form.address.startswith("/p/"):
                    found.setdefault((form.address, *form.values, str(form.buttons)), form)
    return list(found.values())
