"""Who takes which seat."""

from collections import Counter
from collections.abc import Sequence

from cockpit.agents.roster import Agent, Roster
from cockpit.agents.sightings import observe
from cockpit.errors import CockpitError
from cockpit.instruments.debates import JUDGE, Format
from cockpit.instruments.personas import PERSONAS, Persona
from cockpit.lab.lab import Lab
from cockpit.threads import sending
from cockpit.threads.tribunal.docket import Seat

_FOR = ("hypothesis_generator", "brenner_channeler", "experiment_designer")
_AGAINST = ("devils_advocate", "adversarial_critic", "brenner_channeler")
_SUITED = {
    "proposition": _FOR,
    "respondent": _FOR,
    "opposition": _AGAINST,
    "questioner": _AGAINST,
    "contestant": (*_FOR[:1], *_AGAINST, *_FOR[1:]),
    JUDGE: ("synthesis", "test_designer", "experiment_designer"),
}


def for_debate(lab: Lab, thread: str, chosen: Format, named: Sequence[str | None]) -> list[Seat]:
    """`named` is who was asked for in each of the format's seats, then the judge's. With nobody left, there is none."""
    positions = [*(position for position, _, _ in chosen.order), JUDGE]
    taken = {place: _named(lab, thread, name) for place, name in enumerate(named) if name}
    if twice := [name for name, count in Counter(one.name for one in taken.values()).items() if count > 1]:
        raise CockpitError("BAD_SEATS", f"{twice[0]} can't take two seats in one debate. Name another agent.")
    free = [agent for agent in _available(lab, thread) if agent.name not in {one.name for one in taken.values()}]
    sides = range(len(chosen.order))
    # A side that nobody suits must not take the agent who suits a later seat, unless there is no other.
    for places, any_role in ((sides, False), ([len(sides)], False), (range(len(positions)), True)):
        for place in places:
            roles, spare = _SUITED[positions[place]], len(free) - sum(side not in taken for side in sides)
            suited = [agent for role in roles for agent in free if agent.roles[thread] == role] or free * any_role
            if place not in taken and suited and (place in sides or spare > 0):
                free.remove(taken.setdefault(place, suited[0]))
    if any(side not in taken for side in sides):
        fix = "Add one with `cockpit agent add`, or bring them back with `cockpit session resume`."
        raise CockpitError("NO_AGENTS", f"A debate needs two agents that are running or external. {fix}")
    return [
        Seat(agent=agent.name, position=positions[place], persona=_own_persona(agent, thread))
        for place, agent in sorted(taken.items())
    ]


def for_personas(lab: Lab, thread: str, personas: Sequence[Persona], named: str | None = None) -> list[Seat]:
    """Each is played by the agent of that role, else by one of a like role, else by whoever has least to do."""
    agents = [_named(lab, thread, named)] if named else _available(lab, thread)
    if not agents:
        fix = "Add one with `cockpit agent add`, or bring them back with `cockpit session resume`."
        raise CockpitError("NO_AGENTS", f"{thread} has no agent that is running or external. {fix}")
    seats: list[Seat] = []
    for persona in personas:
        suited = (one for role in (persona.role, *persona.understudies) for one in agents if one.roles[thread] == role)
        agent = next(suited, None) or min(agents, key=lambda one: sum(seat.agent == one.name for seat in seats))
        position = JUDGE if persona.role == "synthesis" else "examiner"
        seats.append(Seat(agent=agent.name, position=position, persona=persona.role))
    return seats


def _named(lab: Lab, thread: str, name: str) -> Agent:
    return sending.recipients(lab, thread, [name])[0]


def _available(lab: Lab, thread: str) -> list[Agent]:
    agents = [agent for agent in lab.ledger.fold(Roster).on(thread) if not agent.stopped]
    seen = observe(lab, agents)
    return [agent for agent in agents if seen[agent.name].state not in ("dead", "unreachable")]


def _own_persona(agent: Agent, thread: str) -> str:
    return role if (role := agent.roles[thread] or "") in PERSONAS else ""
