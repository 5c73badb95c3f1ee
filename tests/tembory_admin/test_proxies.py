import http.client
import re
import socket
import ssl
from contextlib import closing
from ipaddress import ip_network
from urllib.parse import urlencode, urlsplit

import pytest

from memory.models.audit import AuditEvent
from tests.support import programs
from tests.support.clients import PASSWORD
from tests.support.server import embedded_deployment

URL = "https://memory.example.com"


class Visitor:
    """A browser, as far as cookies and forms go, at an address of its own."""

    def __init__(self, url, authority, address):
        self.url, self.address, self.cookies = url, address, {}
        self.tls = ssl.create_default_context(cafile=authority)

    def open(self, path, form=None, headers=None):
        site = urlsplit(self.url)
        headers = {"Cookie": "; ".join(map("=".join, self.cookies.items())), "Origin": self.url, **(headers or {})}
        with closing(http.client.HTTPConnection(site.netloc)) as connection:
            plain = socket.create_connection(("127.0.0.1", site.port), 60, (self.address, 0))
            connection.sock = self.tls.wrap_socket(plain, server_hostname=site.hostname)
            headers["Content-Type"] = "application/x-www-form-urlencoded"
            connection.request("POST" if form else "GET", path, form and urlencode(form), headers)
            response = connection.getresponse()
            for cookie in response.headers.get_all("Set-Cookie", []):
                self.cookies.update([cookie.partition(";")[0].split("=", 1)])
            return response.status, response.read().decode()

    def sign_in(self, password, headers=None):
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', self.open("/login")[1])[1]
        return self.open("/login", {"username": "ana", "password": password, "csrfmiddlewaretoken": token}, headers)[0]


def test_behind_caddy_a_stranger_locks_out_only_themselves_and_the_audit_log_has_each_address():
    url = f"https://memory.localhost:{programs.free_port()}"
    with embedded_deployment(URL=url, ADMIN_USER="ana", ADMIN_PASSWORD=PASSWORD) as deployment:
        key, server = deployment.key(), deployment.serve()
        authority = programs.caddy(deployment, url, server.port)
        ana, stranger = Visitor(url, authority, "127.0.0.2"), Visitor(url, authority, "127.0.0.3")

        as_ana = {"X-Forwarded-For": ana.address}
        assert [stranger.sign_in("a guess", as_ana) for _ in range(5)] == [200] * 4 + [429]
        assert stranger.sign_in(PASSWORD, {"X-Forwarded-For": "192.0.2.1"}) == 429
        assert ana.sign_in(PASSWORD) == 302
        status, log = ana.open("/p/salon/settings/audit")
        assert status == 200 and "Signed in from 127.0.0.2" in log and "127.0.0.3" in log and "127.0.0.1" not in log
        assert ana.open("/api/v1/save", {"threadId": "t", "input": "Oi"}, {"X-API-Key": key})[0] == 200


@pytest.mark.parametrize(
    ("peer", "forwarded", "recorded"),
    [
        ("172.18.0.2", "198.51.100.7, 203.0.113.9", "203.0.113.9"),
        ("::ffff:172.18.0.2", "2001:db8::1", "2001:db8::1"),
        ("172.18.0.2", "unknown", "172.18.0.2"),
        ("198.51.100.7", "203.0.113.9", "198.51.100.7"),
    ],
)
def test_only_a_trusted_proxys_own_word_is_taken(owner, client, settings, peer, forwarded, recorded):
    settings.TRUSTED_PROXIES = [ip_network("172.16.0.0/12")]
    form = {"username": owner.user.username, "password": PASSWORD}
    client.post("/login", form, REMOTE_ADDR=peer, headers={"X-Forwarded-For": forwarded})
    assert AuditEvent.objects.get().details["address"] == recorded


def test_with_no_https_address_no_proxy_is_trusted(settings):
    assert settings.TRUSTED_PROXIES == []


@pytest.fixture
def https(db, settings):
    settings.PUBLIC_URL = settings.SITE_URL = URL
    settings.ALLOWED_HOSTS, settings.SECURE_SSL_REDIRECT = ["memory.example.com"], True
    settings.SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")


def test_a_proxy_that_always_says_http_causes_one_redirect_and_no_loop(https, client):
    headers = {"Host": "memory.example.com", "X-Forwarded-Proto": "http"}
    redirect = client.get("/login?next=/projects", headers=headers)
    assert redirect.status_code == 302 and redirect.url.startswith(f"{URL}/login?next=/projects")
    assert client.get(redirect.url.removeprefix(URL), headers=headers).status_code == 200
    assert client.get("/login", headers=headers).status_code == 200


def test_another_host_name_is_told_the_right_one(https, client):
    page = client.get("/login", headers={"Host": "tembory:8000", "Accept-Language": "en"})
    assert page.status_code == 400 and URL in page.text and "tembory:8000" in page.text
