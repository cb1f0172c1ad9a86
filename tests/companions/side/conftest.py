import pytest

from tests.companions.side.support import Model


@pytest.fixture
def model(llm):
    model = Model(llm)
    yield model
    model.release.set()
