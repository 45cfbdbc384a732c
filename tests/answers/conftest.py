import pytest

from tests.answers.group import make_project


@pytest.fixture
def project(tmp_path, isolation):
    return make_project(tmp_path / "project")
