import gc

import pytest
from hypothesis import HealthCheck, settings

from memory.models.projects import Project
from tests.support.clients import Api, sign_in
from tests.support.model import LoopbackModel

settings.register_profile(
    "seeded", derandomize=True, max_examples=60, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# With every test and its libraries loaded, collecting at Python's own rate is a good part of the run.
gc.set_threshold(50_000)


@pytest.fixture
def project(db):
    return Project.objects.create(slug="salon", name="Salon")


@pytest.fixture
def api(project):
    return Api.for_project(project)


@pytest.fixture
def other_api(db):
    """A key of another project."""
    return Api.for_project(Project.objects.create(slug="shop", name="Shop"))


@pytest.fixture
def owner(project):
    """A signed-in dashboard client."""
    return sign_in(project, "owner")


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
