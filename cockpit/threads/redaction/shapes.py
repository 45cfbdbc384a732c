"""Which strings of a body are someone's words, and which are the ids and states that the folds hang on."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from cockpit.ledger.redactions import MARK

Path = tuple[str, ...]
Rewrite = Callable[[str], str]

# These keep their structure when they are redacted. Any other kind is removed whole, and folds pass over it.
_SHAPED = re.compile(
    r"(thread|round|artifact|intervention|evidence|experiment|prediction|comment|agent|prompt|turn|approval)\..*"
    r"|(debate|ask)\..*|mail\.sent|message\.read"
)
_STRUCTURE = {
    *("id", "agent", "name", "profile", "role", "claimed_role", "cwd", "branch", "launch", "codex_home", "env_names"),
    *("purpose", "batch", "status", "turn", "prompt", "prompts", "session_id", "transcript", "request_id", "key"),
    *("to", "cc", "bcc", "importance", "channel", "written", "operation", "section", "code", "action", "stamp"),
    *("type", "severity", "forked_from", "replay_of", "test", "hypothesis", "outcome", "author", "item", "addressee"),
    *("anchor", "access_method", "imported_by", "result_id", "thread_id", "test_id", "schema_version", "path"),
    *("capture_mode", "created_at", "imported_at", "locked_at", "started_at", "finished_at"),
    *("rules", "shadow_rules", "release", "host"),
}
_OF_INQUIRIES = {
    *("stage", "agents", "answered", "subject", "offered", "basis", "patch_id", "patch_of", "verdict", "commit"),
    *("fingerprint", "result"),
}
_OF_DEBATES = {"format", "position", "persona", "stage", "kind"}
# The only words in the events of rules. The rest is ids and hashes, which approvers have signed.
_WORDS_OF_RULES = {"text", "reason", "rationale", "draft", "final", "task", "tags", "group", "runner", "judge", "error"}
# Losing one of these would undo it, with no approver: a threshold would fall, or a rolled-back rule return.
_BINDING = re.compile(r"rules\.(decided|released|recalled|consent|approver|eval_run|cancelled|announced|served)")
# Under these, the keys are someone's words too.
_FREE = {"payload", "headers", "git", "runtime", "attachments"}
# A short secret could be guessed from a hash of the text around it.
_HASHES = {"digest", "seal", "sha256"}
_ITEM = re.compile(r"RT|[A-Z]{1,2}-?\d{1,6}(#E\d{1,6})?")
_WORD = re.compile(r"[a-z_]{1,24}")


def keeps_shape(kind: str) -> bool:
    return _SHAPED.fullmatch(kind) is not None


def is_structure(kind: str, path: Path, text: str) -> bool:
    if kind.startswith("rules.") and path:
        return path[-1] not in _WORDS_OF_RULES
    if not keeps_shape(kind) or not path:
        return False
    if _ITEM.fullmatch(text):
        return True
    if _FREE.intersection(path):
        return (path[-1].endswith(("state", "status")) or "verdicts" in path) and bool(_WORD.fullmatch(text))
    if kind.startswith("debate.") and path[-1] in _OF_DEBATES:
        return True
    if kind.startswith(("ask.", "experiment.judged")) and (path[-1] in _OF_INQUIRIES or "written" in path):
        return True
    return (
        path[-1] in _STRUCTURE
        or (kind, path) == ("round.opened", ("only",))
        or (kind, path) == ("mail.sent", ("source",))
    )


def words_of(kind: str, value: Any, path: Path = ()) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            if key not in _HASHES and key != "base64":
                yield from words_of(kind, inner, (*path, key))
    elif isinstance(value, list):
        for inner in value:
            yield from words_of(kind, inner, path)
    elif isinstance(value, str) and not is_structure(kind, path, value):
        yield value


def struck(kind: str, value: Any, strike: Rewrite, path: Path = ()) -> Any:
    """With `strike` applied to all its words."""
    if isinstance(value, list):
        return [struck(kind, inner, strike, path) for inner in value]
    if isinstance(value, dict):
        free = bool(_FREE.intersection(path) or (path and not keeps_shape(kind) and not kind.startswith("rules.")))
        left = {strike(key) if free else key: struck(kind, inner, strike, (*path, key)) for key, inner in value.items()}
        return value if left == value else left | {key: MARK for key in _HASHES if isinstance(left.get(key), str)}
    if isinstance(value, str):
        return value if is_structure(kind, path, value) else strike(value)
    if "payload" in path and type(value) is int and (left_of_it := strike(str(value))) != str(value):
        return left_of_it
    return value


def emptied(kind: str, body: dict[str, Any]) -> dict[str, Any] | None:
    """What is left when all its words are gone. None if nothing is."""
    # An edit is signed with its wording, so it goes whole, which leaves an undecided candidate.
    if _BINDING.fullmatch(kind) and not body.get("edited"):
        return body | {key: MARK for key in _WORDS_OF_RULES if body.get(key)}
    return _emptied(kind, body, ()) if keeps_shape(kind) else None


def _emptied(kind: str, value: Any, path: Path) -> Any:
    if isinstance(value, list):
        return [] if path == ("attachments",) else [_emptied(kind, inner, path) for inner in value]
    if isinstance(value, dict):
        plain = (key for key in value if _WORD.fullmatch(key) or _ITEM.fullmatch(key))
        return {key: _emptied(kind, value[key], (*path, key)) for key in plain}
    if isinstance(value, str):
        return MARK if value and not is_structure(kind, path, value) else value
    return MARK if _FREE.intersection(path) and isinstance(value, int | float) and abs(value) >= 1000 else value
