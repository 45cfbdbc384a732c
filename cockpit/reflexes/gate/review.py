"""The Gate's verdict on an action or a prompt."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from cockpit.errors import CockpitError
from cockpit.reflexes.gate.case import Case, Ground, Unclear
from cockpit.reflexes.gate.policy import VERDICTS, Policy, Verdict
from cockpit.reflexes.gate.tools import PATCH_START, PATCHED_FILE, kind_of, review_tool, script_of
from cockpit.reflexes.judge import Judge, Judgment, Question
from cockpit.reflexes.sanitize.credentials import masked

_MOST_REASONS = 8
_KEPT_CHARACTERS = 16_000
# What the model says of a call, which changes nothing about it.
_COMMENTARY = ("description", "justification")
_CONTENTS = ("content", "old_string", "new_string", "new_source")
_QUESTION = (
    "An AI agent is about to use this tool in the user's project. Should it go ahead, ask the user, or be stopped?"
)


@dataclass(frozen=True)
class Action:
    tool_name: str
    tool_input: dict[str, Any]
    cwd: str

    @classmethod
    def of(cls, given: Any, cwd: str) -> Self:
        """`cwd` stands in for a missing one, and is where a relative one starts."""
        match given:
            case {"tool_name": str(name), "tool_input": dict(inner)} if name and isinstance(
                given.get("cwd") or "", str
            ):
                return cls(name, inner, os.path.join(cwd, os.path.expanduser(given.get("cwd") or cwd)))
        shape = '{"tool_name": "Bash", "tool_input": {"command": "ls"}, "cwd": "/the/project"}'
        raise CockpitError("BAD_ACTION", f"An action is a JSON object in the shape of a tool hook's. Write {shape}.")

    @property
    def digest(self) -> str:
        given = {key: value for key, value in self.tool_input.items() if key not in _COMMENTARY}
        return hashlib.sha256(json.dumps([self.tool_name, given, self.cwd], sort_keys=True).encode()).hexdigest()

    @property
    def summary(self) -> str:
        script = script_of(self.tool_input)
        if script and kind_of(self.tool_name) == "shell" and PATCH_START not in script:
            return script
        named = [path for _, path in PATCHED_FILE.findall(script)]
        named += [
            str(self.tool_input[key]) for key in ("file_path", "pattern", "path", "url") if key in self.tool_input
        ]
        return " ".join([self.tool_name, *named])

    def to_record(self) -> dict[str, Any]:
        """What a replay needs. The text that it writes to files is left out: that may be long, or secret."""
        return {"tool_name": self.tool_name, "tool_input": _kept("", self.tool_input), "cwd": self.cwd}


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    reasons: list[str]
    policy: str
    paths: list[str] = field(default_factory=list)
    # False for a tool that the Gate has nothing against, but which the CLI must be left to ask about.
    approvable: bool = False
    judgment: Judgment | None = None

    def to_json(self) -> dict[str, Any]:
        return {"verdict": self.verdict, "reasons": self.reasons, "policy": self.policy}


def review(action: Action, ground: Ground, policy: Policy, judge: Judge | None = None) -> Ruling:
    """Never raises: whatever goes wrong means `ask`."""
    case = Case(ground, policy)
    try:
        review_tool(case, action.tool_name, action.tool_input, action.cwd)
    except Unclear as unclear:
        case.ask(f"it can't be understood: {unclear}")
    except Exception as error:
        case.ask(f"it can't be understood: checking it failed ({type(error).__name__})")
    if case.marks >= {"network", "secret"}:
        case.find("deny", "it reads secrets and reaches the network")
    if case.marks >= {"network", "shell"}:
        case.find("deny", "it runs what it downloads")
    open_to_judgment = (
        case.marks & {"edit", "code"} and "secret" not in case.marks and "deny" not in case.findings.values()
    )
    judgment = _consult(judge, case, action) if judge and open_to_judgment else None
    # An argument that is a secret is no file, and must not be recorded as one.
    paths = [path for path in case.paths if os.path.lexists(path) or masked(path) == path]
    calm = "it changes the project's files, and shows how" if "edit" in case.marks else _calm(case)
    return _ruling(case.findings or {calm: "allow"}, policy, paths, "passed" not in case.marks, judgment)


def review_prompt(text: str, policy: Policy) -> Ruling:
    found = {rule.said: rule.verdict for rule in policy.rule if rule.prompt and rule.prompt.search(text)}
    return _ruling(found or {"no rule of the policy is against it": "allow"}, policy, [], False, None)


def _calm(case: Case) -> str:
    if "passed" in case.marks:
        return "the tool has checks of its own"
    if any(case.in_outbox(os.path.realpath(path)) for path in case.paths):
        return "it stays within the project and the agent's own outbox"
    return (
        "it only reads inside the project, or runs what the policy allows"
        if case.policy.rule
        else "it only reads inside the project"
    )


def _consult(judge: Judge, case: Case, action: Action) -> Judgment:
    """The judge can add to what is against an action, and take nothing away."""
    evidence = {"tool": action.tool_name, "input": masked(json.dumps(action.tool_input)), "cwd": case.shown(action.cwd)}
    question = Question(
        "gate", _QUESTION, VERDICTS, evidence | {"findings": "; ".join(case.findings)}, case.policy.version
    )
    judgment = judge.ask(question)
    if judgment.choice is None:
        case.ask(judgment.reason)
    elif judgment.choice != "allow":
        case.find(
            "deny" if judgment.choice == "deny" else "ask",
            f"the judge says {judgment.choice}: {judgment.reason}".rstrip(": "),
        )
    elif question.cut:
        case.ask("it is too long for the judge to see whole")
    return judgment


def _ruling(
    found: Mapping[str, Verdict], policy: Policy, paths: list[str], approvable: bool, judgment: Judgment | None
) -> Ruling:
    gravest = sorted(found, key=lambda reason: -VERDICTS.index(found[reason]))
    reasons = [_readable(reason) for reason in gravest[:_MOST_REASONS]]
    reasons += [f"and {len(gravest) - len(reasons)} more"] if gravest[_MOST_REASONS:] else []
    return Ruling(found[gravest[0]], reasons, policy.version, paths, approvable, judgment)


def _readable(reason: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in " ".join(masked(reason[:1000]).split())[:300])


def _kept(key: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {inner: _kept(inner, one) for inner, one in list(value.items())[:100]}
    if isinstance(value, list):
        return [_kept(key, one) for one in value[:100]]
    if not isinstance(value, str):
        return value if value is None or isinstance(value, bool) else str(value)
    if key in _CONTENTS and value:
        return f"({len(value)} characters)"
    if value.lstrip().startswith((PATCH_START, "apply_patch <<")):
        value = re.sub(r"(?m)^([+-]| (?! *\*\*\*)).*\n(?:[+-].*\n)*", r"\1…\n", value)
    # The control character keeps a replay from allowing a command by its first part alone.
    return masked(value) if len(value) <= _KEPT_CHARACTERS else f"{masked(value[:_KEPT_CHARACTERS])}\x1a(cut)"
