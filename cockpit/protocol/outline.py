"""An artifact in a few lines, for a prompt: what changed, and the hypotheses, tests and open critiques."""

from cockpit.protocol.artifact import Artifact, Item
from cockpit.protocol.diff import ItemDiff, diff
from cockpit.protocol.lifecycle import LIFECYCLES, is_merged, state_of
from cockpit.protocol.links import tested_by
from cockpit.protocol.phrases import clip
from cockpit.protocol.schema import CRITIQUES, HYPOTHESES, TESTS, id_number

# How much of each text is shown. The first width at which the outline fits is used.
_WIDTHS = (600, 400, 280, 200, 140, 90)
_MOST_ITEMS = 40
_TITLE_CHARACTERS, _REASON_CHARACTERS = 60, 140


def changes(before: Artifact, after: Artifact) -> list[str]:
    """Return a line for each item that differs. Items of one kind that were only added or edited share a line."""
    lines: list[str] = []
    plain: dict[str, list[str]] = {}
    for found in diff(before, after):
        item, happened = found.item, _what_happened(found)
        if happened or item.section in (HYPOTHESES, TESTS):
            lines.append(f"{item.id} ({clip(item.title, _TITLE_CHARACTERS)}) {happened or _verb(found)}")
        else:
            plain.setdefault(f"{item.section.title}, {_verb(found)}", []).append(item.id)
    return lines + [f"{heading}: {', '.join(ids)}" for heading, ids in plain.items()]


def outline(artifact: Artifact, size: int) -> str:
    """Return the live hypotheses, the tests and the open critiques, with texts cut to fit `size` bytes if they can."""
    hypotheses = [item for item in artifact.live(HYPOTHESES) if not is_merged(item)]
    groups = [hypotheses, artifact.live(TESTS), open_critiques(artifact)]
    notes = [f"{len(group) - _MOST_ITEMS} earlier ones are left out." for group in groups if len(group) > _MOST_ITEMS]
    if dead := [item for item in artifact.section(HYPOTHESES) if item.killed]:
        named = (f"{item.id} ({clip(item.title, _TITLE_CHARACTERS)})" for item in dead[-_MOST_ITEMS:])
        notes.append(f"Already `killed`: {', '.join(named)}.")
    for width in _WIDTHS:
        entries = [_entry(item, hypotheses, width) for group in groups for item in group[-_MOST_ITEMS:]]
        if len((text := "\n\n".join([*entries, *notes])).encode(errors="replace")) <= size:
            break
    return text


def open_critiques(artifact: Artifact) -> list[Item]:
    """Return the unanswered critiques, but for those whose target is killed."""
    dead = {item.id for item in artifact.items.values() if item.killed}
    return [one for one in artifact.live(CRITIQUES) if state_of(one) == "active" and one.text("target") not in dead]


def _verb(found: ItemDiff) -> str:
    return "edited" if found.kind == "changed" else found.kind


def _what_happened(found: ItemDiff) -> str:
    item = found.item
    if found.kind == "removed":
        return ""
    if is_merged(item):
        return f"was merged into {item.text('same_as')}"
    if item.killed:
        return f"killed: {_line(item.text('kill_reason'), _REASON_CHARACTERS)}"
    changed = {change.field for change in found.fields}
    if item.section.state not in changed:
        return ""
    if found.kind == "added" and state_of(item) == LIFECYCLES[item.section.name].initial:
        return ""
    why = next((item.text(name) for name in ("reason", "response", "result") if name in changed), "")
    now = "added, and is now" if found.kind == "added" else "is now"
    return f"{now} `{state_of(item)}`" + (why and f": {_line(why, _REASON_CHARACTERS)}")


def _entry(item: Item, hypotheses: list[Item], width: int) -> str:
    facts = [f"`{state_of(item)}`", f"by {item.added.author}"]
    text = _line(item.stated(item.section.main), width)
    if item.section is HYPOTHESES and (mechanism := item.text("mechanism")) and width - len(text) > _TITLE_CHARACTERS:
        text += f" {_line(mechanism, width - len(text))}"
    elif item.section is TESTS:
        tested = sorted(tested_by(item, hypotheses) & {one.id for one in hypotheses}, key=id_number)
        facts.append(f"tests {', '.join(tested[:_MOST_ITEMS]) or 'no live hypothesis'}")
        text = _line(item.text("result") or text, width // 2)
    elif item.section is CRITIQUES and item.text("target"):
        facts.append(f"attacks {_line(item.text('target'), _TITLE_CHARACTERS)}")
    # The indent keeps an author's text from posing as a heading.
    return f"### {item.id}: {clip(item.title, 2 * _TITLE_CHARACTERS)} ({', '.join(facts)})\n    {text}".rstrip()


def _line(text: str, characters: int) -> str:
    return clip(" ".join(text[: 4 * characters].split()), characters)
