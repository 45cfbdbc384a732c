"""Secrets, known by their issuers' formats or by the name that they are given."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

_NAMES = ("password", "passwd", "passphrase", "secret", "token", "api_key", "apikey", "api-key", "api key")
_KEY_NAMES = ("access_key", "private_key", "signing_key", "account_key", "accountkey", "encryption_key")
# The kind; words of which the text must hold one, which is far quicker to learn; the pattern. Its last group, if it has
# one, is the secret.
_FORMATS = (
    (
        "private key",
        ("private key",),
        r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:(?!-----BEGIN)[\s\S]){20,12000}?-----END [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"|(?:\s+[A-Za-z0-9+/=]{20,})+)",
    ),
    ("AWS key", ("akia", "asia"), r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    ("GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"\b(?:gh[pousr]|github_pat)_\w{30,}"),
    ("GitLab token", ("glpat-",), r"\bglpat-[\w-]{20,}"),
    ("Slack token", ("xox",), r"\bxox[abeprs]-[\w-]{10,}"),
    ("Slack webhook", ("hooks.slack",), r"hooks\.slack\.com/services/([\w/]{20,})"),
    ("API key", ("sk-",), r"(?<![\w-])sk-(?=[\w-]{0,60}[0-9A-Z])[\w-]{20,}"),
    ("Stripe key", ("k_live_", "k_test_"), r"\b[sr]k_(?:live|test)_\w{16,}"),
    ("Google key", ("aiza", "ya29."), r"\b(?:AIza[\w-]{35}|ya29\.[\w-]{30,})"),
    ("registry token", ("npm_", "hf_", "pypi-"), r"\b(?:(?:npm|hf)_[A-Za-z0-9]{30,}|pypi-[\w-]{50,})"),
    ("age key", ("age-secret-key-",), r"AGE-SECRET-KEY-1[A-Z0-9]{40,}"),
    ("web token", ("eyj",), r"(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}"),
    ("password", ("://",), r"://[^\s:/@]{0,80}:([^\s/@]{3,200})@"),
    ("credential", ("bearer ", "basic "), r"(?i:\bbearer|authorization[\"']?: ?[\"']?basic) ([\w.~+/=-]{16,})"),
)
# Each word with its rarest character, which is quicker again to look for.
_TELLING = [
    (min(word, key="zqjxkvbywgpfmucdlhrsnioate. ".find), word)
    for word in (*_NAMES, *_KEY_NAMES, *(word for _, words, _ in _FORMATS for word in words))
]
_NAMED = (
    rf"(?i)(?:{'|'.join((*_NAMES, *_KEY_NAMES))})(?:[_-]?(?:key|value))?[\"'`]?"
    r"(?:[ \t]{0,8}(?::=|=>|[:=])[ \t]{0,8}| is | )"
    r"(?:([\"'`])([^\s\"'`]{6,400}+)\1|([^\s\"'`,;&<>()\[\]{}]{6,400}+)(?![^\s\"'`,;&<>)\]}]))"
)
_PLACEHOLDER = re.compile(r"^[$%<{\[*]|^(.)\1+$|\.\.\.|…|(?i:xxxx|your[_-]|changeme|redacted|placeholder|_here$)")
_NOT_A_VALUE = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+|[\d.,_:TZ+-]+|[~.]{0,2}/[\w./-]+|\w+://.*|[A-Z]+(?:_\w+)+")


class Secret(NamedTuple):
    kind: str
    start: int
    end: int


def find(text: str) -> list[Secret]:
    """In order, and never overlapping."""
    found: list[Secret] = []
    for secret in sorted(_candidates(text), key=lambda one: (one.start, -one.end)):
        if found and secret.start < found[-1].end:
            found[-1] = found[-1]._replace(end=max(found[-1].end, secret.end))
        else:
            found.append(secret)
    return found


def masked(text: str) -> str:
    """Line numbers stay as they were."""
    parts, place = [], 0
    for kind, start, end in find(text):
        parts += [text[place:start], f"[{kind} withheld]" + "\n" * text.count("\n", start, end)]
        place = end
    return "".join([*parts, text[place:]])


def _candidates(text: str) -> Iterator[Secret]:
    lower = text.lower()
    if not (held := {word for mark, word in _TELLING if mark in lower and word in lower}):
        return
    for kind, words, pattern in _FORMATS:
        if not held.isdisjoint(words):
            for found in _compiled(pattern).finditer(text):
                group = found.lastindex or 0
                if not (group and _PLACEHOLDER.search(found[group])):
                    yield Secret(kind, *found.span(group))
    if not held.isdisjoint((*_NAMES, *_KEY_NAMES)):
        for found in _compiled(_NAMED).finditer(text):
            group = 2 if found[1] else 3
            if _is_a_value(found[group], text[found.start() : found.start(group)], quoted=bool(found[1])):
                yield Secret("password" if found[0][:4].lower() == "pass" else "credential", *found.span(group))


def _is_a_value(value: str, name: str, *, quoted: bool) -> bool:
    """Code and prose name secrets all the time without holding one: `token = next_token`, "the secret is patience"."""
    if _PLACEHOLDER.search(value) or _NOT_A_VALUE.fullmatch(value.rstrip(".")):
        return False
    is_password, assigned = name[:4].lower() == "pass", ":" in name or "=" in name
    if assigned and name.endswith("=") and name.isupper() and " " not in name:
        return True
    if is_password and assigned and quoted:
        return value.lower() not in _NAMES
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    spoken = assigned or " is " in name
    return mixed and len(value) >= (6 if is_password and spoken else 12 if spoken else 20)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)
