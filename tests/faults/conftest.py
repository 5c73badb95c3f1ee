import pytest

from tests.support.model import LoopbackModel


@pytest.fixture
def model():
    with LoopbackModel() as model:
        yield model
