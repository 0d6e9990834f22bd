import pytest

from tests.support.api_calls import ANSWER
from tests.support.model_server import ModelServer
from tests.support.model_wires import WIRES


@pytest.fixture
def server():
    with ModelServer(reply=lambda prompt: ANSWER) as server:
        yield server


@pytest.fixture(params=list(WIRES))
def wire(request):
    return request.param
