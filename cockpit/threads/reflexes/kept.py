"""Reading what a reflex cut or withheld, and answering the reflexes' calls."""

from typing import Any

from cockpit.errors import CockpitError
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.mail.messages import Message, MessageSent
from cockpit.reflexes import calls
from cockpit.reflexes.decisions import decisions
from cockpit.reflexes.focus import keeping
from cockpit.reflexes.focus.cutting import lines_of
from cockpit.reflexes.sanitize.screening import screen

PAGE_LINES = 200
_AROUND = 1


def read(
    lab: Lab, number: int, reader: str, *, start: int = 1, count: int | None = None, search: str = ""
) -> dict[str, Any]:
    """From line `start`: `count` lines, or that many matches with their neighbours. The operator gets the original."""
    source, text, withheld = _whole(lab, number, reader)
    if reader != OPERATOR and lab.usable_settings.reflexes.sanitize == "active":
        # All of it, since a page may start in the middle of a key, and a search must not find what is withheld.
        shown = screen(text).text.split("\n")
        text = "\n".join("[withheld]" if place in withheld else line for place, line in enumerate(shown, 1))
    lines = lines_of(text)
    if start > len(lines):
        raise CockpitError("NO_SUCH_LINE", f"Output {number} has {len(lines)} lines. Start at one of those.")
    wanted = [one for one in range(start, len(lines) + 1) if search.casefold() in lines[one - 1].casefold()]
    page, rest = wanted[:count], wanted[count:] if count else []
    answer = {"output_id": number, "source": source, "total_lines": len(lines), "next_line": rest[0] if rest else None}
    if not search:
        return answer | {"start_line": start, "text": "\n".join(lines[one - 1] for one in page)}
    near = {one + step for one in page for step in range(-_AROUND, _AROUND + 1) if 0 < one + step <= len(lines)}
    return answer | {"matches": len(wanted), "text": "\n".join(f"{one}: {lines[one - 1]}" for one in sorted(near))}


def listed(lab: Lab, thread: str | None) -> list[dict[str, Any]]:
    """The texts that an agent got only part of, newest first."""
    found: dict[int, dict[str, Any]] = {}
    for event, decided in decisions(lab, thread):
        number = decided.inputs.get("output")
        if decided.mode == "active" and decided.verdict in ("withhold", "cut") and isinstance(number, int):
            own = {"output_id": number, "time": event.time, "agent": decided.agent, "reasons": []}
            entry = found.setdefault(number, own | {"source": decided.inputs.get("source", "")})
            entry["reasons"] += decided.reasons
    return list(reversed(found.values()))


def dismiss(lab: Lab, thread: str, agent: str = "") -> list[calls.OperatorCalled]:
    """The calls about one agent, or all."""
    with lab.ledger.transaction():
        standing = lab.ledger.fold(calls.Calls, thread).open.values()
        chosen = [call for call in standing if agent.casefold() in ("", call.agent.casefold())]
        for call in chosen:
            calls.close(lab, thread, call.agent, call.matter, OPERATOR)
    return chosen


def _whole(lab: Lab, number: int, reader: str) -> tuple[str, str, set[int]]:
    event = lab.ledger.get(number)
    if reader == OPERATOR and event and event.kind == MessageSent.KIND:
        message = Message.of(event)
        return f"message {number} from {message.sender}: {message.sent.subject}", message.sent.body, set()
    kept = keeping.whole(lab, number, reader)
    return kept.source, kept.text, set(kept.withheld)
