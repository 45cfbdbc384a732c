"""Who should be on a thread: from a roster file, from flags, or from the CLIs that are installed."""

import itertools
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError
from cockpit.lab.files import MIB, read_json
from cockpit.lab.lab import Lab
from cockpit.lab.names import check_name
from cockpit.lab.profiles import Profiles
from cockpit.lab.settings import Table
from cockpit.lab.tomlfile import Location, TomlFile, describe
from cockpit.protocol.schema import snake
from cockpit.threads.roles import PREFERRED_PROFILE, ROLES, check_role

_MODES = ("role_separated", "unified")
_FIRST_NAMES = ("BlueLake", "RedForest", "GreenValley")
_COLOURS = ("Amber", "Silver", "Violet", "Coral", "Olive", "Indigo", "Copper", "Ivory")
_PLACES = ("Creek", "Ridge", "Marsh", "Harbor", "Meadow", "Canyon")


def _checked(check: Any) -> AfterValidator:
    def validate(value: str | None) -> str | None:
        try:
            return check(value) if value is not None else None
        except CockpitError as error:
            raise ValueError(str(error).rstrip(".")) from error

    return AfterValidator(validate)


def _variables(written: Any) -> Any:
    """`PORT = 8080` and `DEBUG = true` mean their text."""
    if not isinstance(written, dict):
        return written
    for name, value in written.items():
        if not name or "=" in name or "\0" in f"{name}{value}":
            raise ValueError(f"{name!r} can't be a variable. Use a name with no '=', and no NUL character")
    return {name: str(value).lower() if isinstance(value, int | float) else value for name, value in written.items()}


Words = Annotated[list[str], BeforeValidator(lambda value: shlex.split(value) if isinstance(value, str) else value)]


class Member(Table):
    name: Annotated[str, _checked(lambda name: check_name(name, "an agent"))]
    profile: str = ""
    role: Annotated[str | None, _checked(check_role)] = None
    model: str = ""
    command: Words = []
    args: Words = []
    env: Annotated[dict[str, str], BeforeValidator(_variables)] = {}
    cwd: str = "."
    worktree: bool = False
    scripted: bool = False
    read_only: bool = False


class RosterFile(Table):
    unified: bool = False
    agent: list[Member] = Field(min_length=1)


def read_roster(path: Path) -> RosterFile:
    """TOML, or JSON with the same keys, or Brenner Bot's JSON roster."""
    if path.suffix.lower() != ".json":
        return TomlFile.read(path).validate(RosterFile)
    data = read_json(path, MIB, "a roster")
    try:
        if "agent" in data:
            return RosterFile.model_validate(data)
        members = [
            {"name": entry["agentName"], "role": entry["role"], "profile": _profile_for(entry.get("program") or "")}
            for entry in data["entries"]
        ]
        if (mode := snake(data.get("mode") or _MODES[0])) not in _MODES:
            raise CockpitError("BAD_ROSTER", f"{path}: {data['mode']!r} is not a mode. Use {' or '.join(_MODES)}.")
        return RosterFile.model_validate({"unified": mode == "unified", "agent": members})
    except ValidationError as error:
        location, problem = describe(error, RosterFile)
        raise CockpitError("BAD_ROSTER", f"{path}: {_place(location)} {problem}.") from error
    except (KeyError, TypeError, AttributeError) as error:
        shape = '{"entries": [{"agentName": "BlueLake", "role": "test_designer"}]}'
        raise CockpitError("BAD_ROSTER", f"{path} is not a roster. It should look like {shape}.") from error


def _place(location: Location) -> str:
    return f"the {location[2]} of entry {int(location[1]) + 1}" if len(location) > 2 else str(location[0])


def from_flag(written: str) -> Member:
    """`NAME=PROFILE:ROLE`, where the role may be left out."""
    name, equals, rest = written.partition("=")
    profile, _, role = rest.partition(":")
    if not equals or not profile:
        raise CockpitError("BAD_AGENT", f"{written!r} is not NAME=PROFILE:ROLE, such as BlueLake=claude:test_designer.")
    return Member(name=check_name(name, "an agent"), profile=profile, role=check_role(role) if role else None)


def with_roles(members: Sequence[Member], to: Sequence[str], role_map: str, *, unified: bool) -> list[Member]:
    """Apply `--to` and `--role-map`. A recipient that nothing else describes is `external`."""
    roles = {}
    for pair in filter(None, map(str.strip, role_map.split(","))):
        name, equals, role = map(str.strip, pair.partition("="))
        if not equals:
            raise CockpitError("BAD_ROLE_MAP", f"{pair!r} is not NAME=ROLE. Write BlueLake=test_designer,RedForest=….")
        roles[name] = check_role(role)
    described = {member.name: member for member in members}
    names = to or list(described) or list(roles)
    chosen = [described.get(name) or Member(name=check_name(name, "an agent"), profile="external") for name in names]
    chosen = chosen if to or len(described) == len(members) else list(members)
    for place, member in enumerate(chosen):
        member.role = roles.get(member.name, member.role)
        if member.role is None and (unified or (to and not roles)):
            member.role = ROLES[place % len(ROLES)]
        elif member.role is None and roles:
            raise CockpitError("UNMAPPED_AGENT", f"{member.name} has no role. Add it to --role-map, or use --unified.")
    return chosen


def installed_profiles(profiles: Profiles) -> list[str]:
    return [name for name in PREFERRED_PROFILE.values() if shutil.which(profiles.get(name).launch.command[0])]


def cast_roles(available: Sequence[str]) -> dict[str, str]:
    """A profile for each role. One takes several roles when the others are missing."""
    preferred = enumerate(PREFERRED_PROFILE.items())
    return {role: name if name in available else available[place % len(available)] for place, (role, name) in preferred}


def with_new_names(lab: Lab, profiles: Mapping[str, str]) -> list[Member]:
    """`profiles` are by role."""
    named = zip(unused_names(lab, len(profiles)), profiles.items(), strict=True)
    return [Member(name=name, profile=profile, role=role) for name, (role, profile) in named]


def from_installed(lab: Lab) -> list[Member]:
    if not (installed := installed_profiles(lab.profiles)):
        hints = "; ".join(lab.profiles.get(name).launch.install_hint for name in PREFERRED_PROFILE.values())
        fix = f"Install one ({hints}), name agents with --agent, or try `cockpit demo`."
        raise CockpitError("NO_CLI", f"None of claude, codex and gemini is on PATH. {fix}")
    return with_new_names(lab, cast_roles(installed))


def unused_names(lab: Lab, count: int) -> list[str]:
    """Return `count` names that no agent of this lab has ever had."""
    used = {name.casefold() for name in lab.ledger.fold(Roster).specs}
    stems = [
        *_FIRST_NAMES,
        *("".join(pair) for pair in zip(_COLOURS * len(_PLACES), _PLACES * len(_COLOURS), strict=True)),
    ]
    names = (f"{stem}{number or ''}" for number in itertools.count() for stem in dict.fromkeys(stems))
    return list(itertools.islice((name for name in names if name.casefold() not in used), count))


def _profile_for(program: str) -> str:
    return next((name for name in PREFERRED_PROFILE.values() if name in program.lower()), "external")
