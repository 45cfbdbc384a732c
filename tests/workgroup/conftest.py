import pytest

from tests.crew import crew_fixture  # noqa: F401
from tests.workgroup.working import Team


@pytest.fixture
def team(cockpit, lab, thread):
    return Team(cockpit, lab)
