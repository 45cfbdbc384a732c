"""YAML or `---json` front matter, on mail and on artifacts."""

import json
import re
from typing import Any

from cockpit.protocol.nesting import TOO_DEEP

_OPENER = re.compile(r"---(json|yaml)?[ \t]*+\r?\n", re.IGNORECASE)
_CLOSER = re.compile(r"^(?:---|\.\.\.)[ \t]*+\r?(?:\n|\Z)", re.MULTILINE)
_FIRST_KEY = re.compile(r"(?:\s*+#[^\n]*+\n)*+\s*+(?:\{|[\"']?[\w-]++[\"']?[ \t]*+:)")
_SIMPLE_LINE = re.compile(r"([\w-]++):[ \t]++([^\s\"'\[{|>&*!].*)")
_WORDS = r"[A-Za-z][A-Za-z0-9_.-]*+(?: [A-Za-z0-9_.-]++)*+"
_PLAIN_LINE = re.compile(rf"([a-z][a-z_]{{0,40}}): ++(?:({_WORDS}(?:, {_WORDS})*+)|\[({_WORDS}(?:, {_WORDS})*+)\])")
_CONSTANTS = {"true": True, "false": False, "null": None}
_MAX_CHARACTERS = 256 * 1024
_TAGS = (None, "!", *(f"tag:yaml.org,2002:{name}" for name in ("str", "seq", "map")))


def split(text: str) -> tuple[dict[str, Any] | None, str]:
    """The front matter, if there is any, and the rest unchanged. Raises ValueError if it is broken."""
    opener = _OPENER.match(text)
    # Without a key after it, `---` is a rule that opens an ordinary text.
    if opener is None or not _FIRST_KEY.match(text, opener.end()):
        return None, text
    closer = _CLOSER.search(text, opener.end())
    if closer is None:
        raise ValueError("front matter has no closing '---' line")
    source = text[opener.end() : closer.start()]
    if len(source) > _MAX_CHARACTERS:
        raise ValueError("front matter is over the limit of 256 KiB")
    try:
        members = json.loads(source) if (opener[1] or "").lower() == "json" else _plain(source) or _yaml(source)
    except RecursionError:
        raise ValueError(f"front matter {TOO_DEEP}") from None
    except ValueError as error:
        raise ValueError(f"front matter can't be read: {' '.join(str(error).split())[:300]}") from error
    if not isinstance(members, dict):
        raise ValueError("front matter is not a set of keys and values")
    return {str(key): value for key, value in members.items()}, text[closer.end() :]


def _plain(source: str) -> dict[Any, Any] | None:
    """What YAML would make of the usual `key: some words` lines, without its parser's cost. None for anything else."""
    members: dict[Any, Any] = {}
    for line in source.removesuffix("\n").split("\n"):
        if not (found := _PLAIN_LINE.fullmatch(line)):
            return None
        values = [_CONSTANTS.get(word, word) for word in (found[3].split(", ") if found[3] else [found[2]])]
        members[_CONSTANTS.get(found[1], found[1])] = values if found[3] else values[0]
    return members


def _yaml(source: str) -> Any:
    import yaml

    class Loader(yaml.SafeLoader):
        """Leaves dates, `no` and `1.10` as the text that was written, and refuses aliases, which can be a bomb."""

        yaml_implicit_resolvers: dict[Any, Any] = {}

        def compose_node(self, parent: Any, index: Any) -> Any:
            if self.check_event(yaml.AliasEvent):
                raise ValueError("YAML aliases are not supported")
            # PyYAML trusts a tag such as `!!timestamp`, and crashes on a value that belies it.
            if self.peek_event().tag not in _TAGS:  # type: ignore[no-untyped-call]
                raise yaml.YAMLError("YAML tags are not supported; put the value in quotes")
            return super().compose_node(parent, index)

    Loader.add_implicit_resolver("tag:yaml.org,2002:int", re.compile(r"^(?:0|[1-9][0-9]{0,17})$"), list("0123456789"))
    Loader.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile(r"^(?:true|false)$"), list("tf"))
    Loader.add_implicit_resolver("tag:yaml.org,2002:null", re.compile(r"^(?:null|~|)$"), ["n", "~", ""])
    try:
        return yaml.load(source, Loader)
    except yaml.YAMLError:
        # `subject: DELTA[x]: title` is not YAML, but it is what people write, and it has one meaning.
        quoted = [
            f"{found[1]}: {json.dumps(found[2].strip())}" if (found := _SIMPLE_LINE.fullmatch(line)) else line
            for line in source.splitlines()
        ]
    try:
        return yaml.load("\n".join(quoted), Loader)
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from error
