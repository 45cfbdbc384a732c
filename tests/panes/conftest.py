from tests.crew import crew_fixture  # noqa: F401
