"""The confound libraries of a lab, and confounds held against its hypotheses."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from cockpit.errors import CockpitError, Refused
from cockpit.instruments import confounds
from cockpit.instruments.confounds import Confound, Detection, Domain, Suspect
from cockpit.lab import places
from cockpit.lab.lab import FOLDER, Lab
from cockpit.lab.tomlfile import TomlFile
from cockpit.protocol.artifact import Item
from cockpit.protocol.schema import CRITIQUES, snake
from cockpit.threads.directory import open_state
from cockpit.threads.editing import lifecycles
from cockpit.threads.editing.changes import Author, Changed
from cockpit.threads.method.subjects import live_item
from cockpit.threads.state import ThreadState

Library = Mapping[str, Domain]


def library(lab_root: Path | None) -> Library:
    """The built-in files, then the user's, then the lab's. A file adds to the domain of its name."""
    folders = [confounds.BUILT_IN, places.user_config() / "confounds"]
    folders += [lab_root / FOLDER / "confounds"] if lab_root else []
    paths = [path for folder in folders for path in sorted(folder.glob(places.TOML_FILES))]
    return _load(tuple((path, path.stat().st_mtime_ns, path.stat().st_size) for path in paths))


@lru_cache(maxsize=4)
def _load(stamped: tuple[tuple[Path, int, int], ...]) -> Library:
    domains: dict[str, Domain] = {}
    for path, _, _ in stamped:
        file, name = TomlFile.read(path), snake(path.stem)
        earlier = domains.get(name, Domain())
        known = {one.id: one for one in earlier.confound}
        tables = file.data.get("confound", [])
        extended = [_over(known, table) for table in tables] if isinstance(tables, list) else tables
        own = file.validate(Domain, file.data | {"confound": extended})
        if name != confounds.GENERAL and not (earlier.cues or own.cues):
            raise file.error(["cues"], "is missing. A new domain needs the words that show a hypothesis to be in it")
        known |= {one.id: one for one in own.confound}
        domains[name] = Domain(cues=[*earlier.cues, *own.cues], confound=list(known.values()))
    return domains


def _over(known: Mapping[str, Confound], table: Any) -> Any:
    """A table with a known id need only say what differs, and its cues are added."""
    if not isinstance(table, dict) or (earlier := known.get(snake(str(table.get("id"))))) is None:
        return table
    cues = table.get("cues", [])
    return earlier.model_dump() | table | {"cues": [*cues, *earlier.cues] if isinstance(cues, list) else cues}


def domain_named(found: Library, written: str | None) -> str | None:
    if written is None or snake(written) in found:
        return written and snake(written)
    raise CockpitError("UNKNOWN_DOMAIN", f"There is no domain {written!r}. Use one of: {', '.join(found)}.")


def detect(found: Library, state: ThreadState, item: Item, **options: Any) -> Detection:
    background = f"{state.opened.question}\n{state.opened.context}"
    return confounds.detect(confounds.text_about(state.artifact, item), found, background=background, **options)


def raised(state: ThreadState, item: Item) -> dict[str, str]:
    """By confound, the critique that has already put it to this item."""
    target = "framing" if item.id == "RT" else item.id
    critiques = [one for one in state.artifact.live(CRITIQUES) if one.text("target") == target]
    return {one.text("confound"): one.id for one in critiques if one.text("confound")}


def not_yet_raised(lab: Lab, state: ThreadState, item: Item) -> list[Suspect]:
    done = raised(state, item)
    return [one for one in detect(library(lab.root), state, item).suspects if one.confound.id not in done]


def raise_against(lab: Lab, thread: str, actor: str, confound_id: str, item_id: str) -> Changed:
    """As a critique, which the item's author is asked to answer in the next round."""
    every = {one.id: one for domain in library(lab.root).values() for one in domain.confound}
    if (confound := every.get(snake(confound_id))) is None:
        raise CockpitError("UNKNOWN_CONFOUND", f"There is no confound {confound_id!r}. See `cockpit confound list`.")
    with lab.ledger.transaction():
        state = open_state(lab, thread)
        item = live_item(state, item_id)
        if earlier := raised(state, item).get(confound.id):
            raise Refused("NO_CHANGE", f"{earlier} already puts that to {item.id}.")
        fields = {
            "name": f"Confound: {confound.name}",
            "target": "framing" if item.id == "RT" else item.id,
            "attack": f"{confound.description} {confound.question}".strip(),
            "evidence": confound.control or None,
            "confound": confound.id,
        }
        return lifecycles.create(
            lab, thread, Author(actor, f"Raised {confound.id} against {item.id}."), CRITIQUES, fields
        )
