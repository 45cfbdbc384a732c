"""Agent Mail's tools for reserving files."""

from collections.abc import Sequence
from typing import Annotated, Any

from cockpit.mail.reservations import DEFAULT_SECONDS
from cockpit.mcp.caller import Caller
from cockpit.mcp.toolbox import Id, Limit, OwnName, ProjectKey, about, tool
from cockpit.threads.mail import reserving

_Chosen = Annotated[Sequence[str], about("As they were reserved. With no paths and no ids: all of yours")]


@tool()
def file_reservation_paths(
    caller: Caller,
    *,
    project_key: ProjectKey = "",
    agent_name: OwnName = "",
    paths: Annotated[list[str], about("Paths or globs, such as src/**/*.py")],
    ttl_seconds: Limit = DEFAULT_SECONDS,
    exclusive: bool = True,
    reason: str = "",
) -> dict[str, Any]:
    """Tell the others that you will edit some files. It locks nothing: heed the `conflicts` that it returns."""
    agent = caller.acting(agent_name)
    return reserving.reserve(
        caller.lab, agent, paths, seconds=ttl_seconds, exclusive=exclusive, reason=reason
    ).to_json()


@tool()
def release_file_reservations(
    caller: Caller,
    project_key: ProjectKey = "",
    agent_name: OwnName = "",
    paths: _Chosen = (),
    file_reservation_ids: Sequence[Id] = (),
) -> dict[str, Any]:
    """Give up reservations."""
    released = reserving.release(caller.lab, caller.acting(agent_name), paths, file_reservation_ids)
    return {"released": len(released), "file_reservations": [one.to_json() for one in released]}


@tool()
def renew_file_reservations(
    caller: Caller,
    project_key: ProjectKey = "",
    agent_name: OwnName = "",
    extend_seconds: Limit = DEFAULT_SECONDS // 2,
    paths: _Chosen = (),
    file_reservation_ids: Sequence[Id] = (),
) -> dict[str, Any]:
    """Extend reservations that have not expired."""
    agent = caller.acting(agent_name)
    renewed = reserving.renew(caller.lab, agent, paths, file_reservation_ids, seconds=extend_seconds)
    return {"renewed": len(renewed), "file_reservations": [one.to_json() for one in renewed]}
