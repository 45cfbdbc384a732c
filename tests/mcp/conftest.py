from tests.crew import crew_fixture  # noqa: F401
from tests.mcp.clients import blind, blue, connect, red  # noqa: F401
