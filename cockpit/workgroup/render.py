"""Contexts, cards and entries as text, for a terminal or a prompt. Each is shorter than its JSON."""

from cockpit.workgroup.events import Json

FACETS = (
    *("scope", "about", "evidence", "counterevidence", "ceiling", "confidence", "holds", "rejects"),
    *("resolves", "supersedes", "resolved_by", "superseded_by"),
)
_SECTIONS = ("positions", "conflicts", "disagreements", "members")


def heading(data: Json) -> str:
    blind = " The round is blind: agents' new entries are hidden from one another." if data["blind"] else ""
    return f"Workgroup {data['thread_id']} is {data['state']}, at view version {data['view_version']}.{blind}"


def context(data: Json) -> str:
    parts = [heading(data), positions(data), _section("Members", [member(one) for one in data["members"]])]
    parts += [_section("Entries", [entry(one) for one in data["entries"]]), _omitted(data)]
    return "\n\n".join(filter(None, parts))


def positions(data: Json) -> str:
    parts = (
        _section("Positions", [card(one) for one in data["positions"]]),
        _section("Open conflicts", [entry(one) for one in data["conflicts"]]),
        _section("Disagreements", [disagreement(one) for one in data["disagreements"]]),
    )
    return "\n\n".join(filter(None, parts))


def entry(data: Json) -> str:
    return f"{data['id']} {data['type']} by {data['author']}: {inset(data['text'])}{facets(data)}"


def card(data: Json) -> str:
    gone = "" if data["status"] == "active" else f", {data['status']}"
    head = f"{data['member']} ({data['role']}{gone}), {data['entry']} {data['type']}"
    return f"{head}: {inset(data['claim'])}{facets(data)}"


def disagreement(data: Json) -> str:
    sides = [
        (side["side"], ", ".join(f"{one['member']} ({one['entry']})" for one in side["members"]))
        for side in data["sides"]
    ]
    if data["kind"] == "rival_models":
        where = "" if data["subject"] == "." else f" of {data['subject']}"
        return f"Rival best models{where}: {' against '.join(who for _, who in sides)}"
    text = f": {inset(data['text'])}" if "text" in data else ""
    return f"{data['subject']}{text}\n\t{'; '.join(f'{side}: {who}' for side, who in sides)}"


def member(data: Json) -> str:
    scopes = f" in {', '.join(data['scopes'])}" if data["scopes"] else ""
    return f"{data['name']}: {data['role']}{scopes}" + (f" until {data['expires'][:19]}Z" if data["expires"] else "")


def ending(data: Json) -> str:
    return "".join(f"({how} by {data[f'{how}_by']}) " for how in ("resolved", "superseded") if f"{how}_by" in data)


def size(count: int) -> str:
    unit, name = next((unit, name) for unit, name in ((2**20, "MB"), (2**10, "KB"), (1, "bytes")) if not count % unit)
    return f"{count // unit} {name}"


def _section(title: str, lines: list[str]) -> str:
    return "\n".join([f"## {title}", *(f"- {line}" for line in lines)]) if lines else ""


def inset(text: str) -> str:
    """An author's own lines must not pass for entries or headings."""
    return "\n\t".join(text.strip().splitlines())


def facets(data: Json) -> str:
    found = [
        f"{name.replace('_', ' ')}: {', '.join(value) if isinstance(value, list) else value}"
        for name in FACETS
        if (value := data.get(name, [])) != []
    ] + ["cut"] * data.get("cut", False)
    return f"\n\t[{' '.join('; '.join(found).split())}]" if found else ""


def _omitted(data: Json) -> str:
    omitted, budget = data["omitted"], size(data["budget"]["bytes"])
    counts = [f"{omitted[name]} of the {name}" for name in (*_SECTIONS, "entries") if omitted[name]]
    if not counts:
        return f"Budget {budget}; nothing was left out."
    first = f", first {', '.join(omitted['next'])}" if omitted["next"] else ""
    return f"Budget {budget}. Left out: {', '.join(counts)}{first}. `cockpit workgroup get-entry ID` gives any whole."
