import pytest
from django.core.exceptions import ImproperlyConfigured

from tembory_admin import environment


@pytest.fixture
def file(tmp_path, monkeypatch):
    for name in ("ADMIN_PASSWORD", "SECRET"):
        monkeypatch.setenv(f"TEMBORY_{name}_FILE", str(tmp_path / "value"))
    return tmp_path / "value"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_notepad_or_powershell_gives_the_same_value(file, encoding):
    file.write_bytes("coração 9\r\n".encode(encoding))
    assert environment.text("ADMIN_PASSWORD") == "coração 9"


def test_a_secret_keeps_the_mark_that_its_keys_were_derived_with(file):
    file.write_bytes("s3cret\n".encode("utf-8-sig"))
    assert environment.text("SECRET", keep_mark=True) == "\ufeffs3cret"


def test_a_file_that_is_not_text_is_named(file):
    file.write_bytes(b"\x80\x81")
    with pytest.raises(ImproperlyConfigured, match="TEMBORY_ADMIN_PASSWORD_FILE"):
        environment.text("ADMIN_PASSWORD")


@pytest.mark.parametrize("address", ["postgresql:///tembory", "postgresql://[::1]/t"])
def test_a_database_may_be_on_a_socket_or_an_ipv6_address(address, monkeypatch):
    monkeypatch.setenv("TEMBORY_DATABASE_URL", address)
    assert environment.url("DATABASE_URL", "postgresql") == address
