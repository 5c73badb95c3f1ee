import pytest

from memory.services.projects.outgoing import may_reach_private


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("http://ollama:11434/v1", True),
        ("http://ollama:22/", False),
        ("https://N8N.internal:5678/api", True),
        ("http://n8n.internal.example.com", False),
        ("http://hooks:9000", True),
        ("http://hooks:9001", False),
        ("http://n8n.internal@hooks:9001", False),
        ("http://hooks:9001\\@n8n.internal", False),
        ("http://[broken", False),
        ("", False),
    ],
)
def test_only_what_the_administrator_named_may_be_private(settings, url, allowed):
    settings.SLM_URL, settings.PRIVATE_HOSTS = "http://ollama:11434/v1", ["n8n.internal", "hooks:9000"]
    assert may_reach_private(url) == allowed
