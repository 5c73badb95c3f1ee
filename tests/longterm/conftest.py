import pytest

from tests.support.model import LoopbackModel


@pytest.fixture
def loopback():
    with LoopbackModel() as served:
        yield served


@pytest.fixture
def model(loopback, settings):
    """The server's summary model."""
    settings.SLM_URL, settings.SLM_MODEL, settings.SLM_KEY = loopback.url, "small", "server-key"
    return loopback


@pytest.fixture
def embedder(loopback, settings):
    """The server's embeddings model."""
    settings.EMBEDDINGS_URL, settings.EMBEDDINGS_MODEL = loopback.url, "vectors"
    loopback.dimensions = 512
    loopback.synonyms = [("refund", "reimbursement"), ("dog", "puppy")]
    return loopback
