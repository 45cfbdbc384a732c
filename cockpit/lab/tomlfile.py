"""Reads a user's TOML file into a model. Every error names the file and the line."""

import difflib
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ValidationError

from cockpit.errors import CockpitError, NewerFormat
from cockpit.lab.files import MIB, read_text
from corpus.decoding import unix_lines

FORMAT = 1

M = TypeVar("M", bound=BaseModel)
Location = Sequence[str | int]

_TABLE = re.compile(r"\s*(\[\[?)([^\]]+)\]")
_KEY = re.compile(r"""\s*((?:[\w-]+|"[^"]*"|'[^']*')(?:\s*\.\s*(?:[\w-]+|"[^"]*"|'[^']*'))*)\s*=""")


@dataclass
class TomlFile:
    path: Path
    text: str
    data: dict[str, Any]

    @classmethod
    def read(cls, path: Path) -> Self:
        text = unix_lines(read_text(path, MIB, "a settings file"))
        try:
            file = cls(path, text, tomllib.loads(text))
        except (ValueError, RecursionError) as error:
            found = re.search(r" \(at line (\d+), column \d+\)| \(at end of document\)", str(error))
            line = int(found[1]) if found and found[1] else text.rstrip().count("\n") + 1
            cause = str(error).replace(found[0], "") if found else str(error)
            raise CockpitError("BAD_CONFIG", f"{path}, line {line}: {cause}. Correct that line's TOML.") from error
        version = file.data.pop("format", FORMAT)
        if type(version) is not int:
            raise file.error(["format"], f"should be {FORMAT}")
        if version > FORMAT:
            raise NewerFormat(str(path), version, FORMAT)
        if location := _place_of_nul(file.data):
            raise file.error(location, "holds a NUL, which no path or command can. Take it out")
        return file

    def validate(self, model: type[M], data: dict[str, Any] | None = None) -> M:
        """`data` is this file's data laid over whatever it builds on."""
        try:
            return model.model_validate(self.data if data is None else data)
        except ValidationError as error:
            raise self.error(*describe(error, model)) from error

    def error(self, location: Location, problem: str) -> CockpitError:
        key = ".".join(part for part in location if isinstance(part, str))
        return CockpitError("BAD_CONFIG", f"{self.path}, line {self._line(location)}: {key or 'it'} {problem}.")

    def _line(self, location: Location) -> int:
        """The line that sets the longest leading part of a location."""
        best, depth = 1, 0
        table: list[str | int] = []
        counts: dict[tuple[str | int, ...], int] = {}
        for number, line in enumerate(self.text.split("\n"), 1):
            if header := _TABLE.match(line):
                table, names = [], _parts(header[2])
                for place, name in enumerate(names, 1):
                    table.append(name)
                    if header[1] == "[[" and place == len(names):
                        counts[tuple(table)] = counts.get(tuple(table), -1) + 1
                    table += [counts[tuple(table)]] if tuple(table) in counts else []
                here = table
            elif key := _KEY.match(line):
                here = [*table, *_parts(key[1])]
            else:
                continue
            if len(here) > depth and here == list(location[: len(here)]):
                best, depth = number, len(here)
        return best


def _place_of_nul(data: dict[str, Any]) -> Location:
    left: list[tuple[Location, Any]] = [((), data)]
    while left:
        place, value = left.pop()
        if isinstance(value, str) and "\0" in value:
            return place
        inside = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
        left += [((*place, key), one) for key, one in inside]
    return ()


def _parts(dotted: str) -> list[str]:
    return [part.strip("\"'") for part in re.findall(r"""[\w-]+|"[^"]*"|'[^']*'""", dotted)]


def describe(error: ValidationError, model: type[BaseModel]) -> tuple[Location, str]:
    """Where the first problem is, and a phrase to follow the key's name."""
    # A misspelt key also shows as a missing one, and is the better clue.
    first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    if first["type"] == "extra_forbidden":
        schema = model.model_json_schema()
        known = {key for table in (schema, *schema.get("$defs", {}).values()) for key in table.get("properties", ())}
        close = difflib.get_close_matches(str(first["loc"][-1]).lower(), known - {first["loc"][-1]}, 1)
        return first["loc"], "is not a known key. " + (f"Correct it (to {close[0]}?)" if close else "Remove it")
    if first["type"] == "missing":
        return first["loc"], "is missing. Add it"
    if first["type"] == "too_short":
        return first["loc"], "is empty. Give it at least one entry"
    message = first["msg"].removeprefix("Value error, ")
    return first["loc"], message[6:] if message.startswith("Input should") else f"is wrong: {message}"


def overlay(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in over.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = overlay(base[key], value) if both else value
    return merged
