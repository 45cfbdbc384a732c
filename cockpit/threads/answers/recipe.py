"""The recipe in a report: all that is needed to run its deciding tests again, with no lab."""

import json
import shlex
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cockpit.errors import CockpitError, NewerFormat
from cockpit.lab.files import MIB, read_text
from cockpit.threads.answers import answer
from cockpit.threads.answers.events import Source, Terms, TestJudged
from cockpit.threads.answers.standing import Standing

FORMAT = 1
_KEY = "cockpit_recipe"
# Nothing in a recipe's line means anything to HTML or Markdown, so it reads the same from each form of report.
_ESCAPES = str.maketrans({one: f"\\u{ord(one):04x}" for one in "<>&`"})


class Recipe(BaseModel):
    model_config = ConfigDict(defer_build=True)

    cockpit_recipe: int = FORMAT
    source: Source
    # Its check and guard are the frozen ones. Its grants are only shown, and never given.
    terms: Terms
    # Whether the check failed, and how many runs that took or did not suffice.
    reproduced: bool = False
    check_runs: Annotated[int, Field(ge=0)] = 0
    # The cure, with its hypothesis.
    hypothesis: str = ""
    patch: str = ""
    tests: list[TestJudged] = []


def of(standing: Standing) -> Recipe:
    inquiry, item = standing.inquiry, answer.hypothesis_of(standing)
    check = inquiry.check or next((one for one in inquiry.checks if not one.void), None)
    cure = standing.cure(item) if item else None
    frozen = {"check": check.command if check else "", "guard": inquiry.guard.command if inquiry.guard else ""}
    admitted = [one for one in inquiry.terms.admitted if cure and one == cure.offered]
    tests = [standing.judgements.latest.get(test) for test in answer.deciding_tests(standing)]
    return Recipe(
        source=inquiry.source,
        terms=inquiry.terms.model_copy(update={**frozen, "admitted": admitted}),
        reproduced=inquiry.check is not None,
        check_runs=check.runs if check else 0,
        hypothesis=item.id if item and cure else "",
        patch=cure.patch if cure else "",
        tests=[_in_its_folder(test, inquiry.source) for test in tests if test and test.command],
    )


def to_line(data: dict[str, Any]) -> str:
    return json.dumps(data, separators=(",", ":")).translate(_ESCAPES)


def read(path: Path) -> Recipe:
    """Return the recipe of a report in HTML, Markdown or JSON."""
    text = read_text(path, 256 * MIB, "a report")
    try:
        if text.lstrip().startswith("{"):
            data = json.loads(text)["recipe"]
        else:
            # The last one, since an agent's words stand earlier in the report and could imitate it.
            data = json.JSONDecoder().raw_decode(text, text.rindex(f'{{"{_KEY}":'))[0]
        if data[_KEY] > FORMAT:
            raise NewerFormat(f"The recipe in {path}", data[_KEY], FORMAT)
        return Recipe.model_validate(data)
    except (ValueError, KeyError, TypeError, RecursionError, ValidationError) as error:
        cause = f"{path} holds no recipe that can be read."
        raise CockpitError(
            "NO_RECIPE", f"{cause} Give a report that `cockpit ask` or `session export` wrote, as it is."
        ) from error


def _in_its_folder(test: TestJudged, source: Source) -> TestJudged:
    """Return a test whose command goes to the folder in which it was run by hand."""
    if test.folder in ("", source.folder):
        return test
    return test.model_copy(update={"command": f"cd {shlex.quote(test.folder)} || exit 125\n{test.command}"})
