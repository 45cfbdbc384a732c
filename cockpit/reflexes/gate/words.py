"""What a word of shell becomes once its quotes, braces, tilde and globs have had their effect."""

import glob
import os
import re
from itertools import islice

from cockpit.reflexes.gate.case import Case, Unclear

# Stands for text that is known only when the command runs. No argument can hold it.
UNKNOWN = "\0"
_MOST_WORDS = 2000
_BRACES = re.compile(r"(?<!\\)((?:\\\\)*)\{((?:\\.|[^{}\\])*)\}", re.DOTALL)
_TOKEN = re.compile(r"\\.|.", re.DOTALL)


def quoted(text: str) -> str:
    """Words are carried as the shell would take them unquoted, so what was in quotes gets backslashes."""
    return re.sub(r"([\\*?\[\]{},~.=])", r"\\\1", text)


def plain(word: str) -> str:
    return re.sub(r"\\(.)", r"\1", word, flags=re.DOTALL)


def expand(case: Case, word: str, cwd: str) -> list[str]:
    return [found for one in _braces(case, word) for found in _globbed(case, at_home(one), cwd)]


def at_home(word: str) -> str:
    if re.match(r"~(?:/|$)", word):
        return quoted(os.path.expanduser("~")) + word[1:]
    if re.match(r"~|=[a-z]", word):
        raise Unclear(f"{plain(word)} depends on the shell and its users")
    return word


def _braces(case: Case, word: str) -> list[str]:
    done, waiting = list[str](), [word]
    while waiting:
        case.keep_time()
        if len(done) + len(waiting) > _MOST_WORDS:
            raise Unclear("its braces make too many words")
        if not (found := _BRACES.search(word := waiting.pop())):
            done.append(word)
            continue
        parts = [""]
        for token in _TOKEN.findall(found[2]):
            parts[-1:] = [parts[-1], ""] if token == "," else [parts[-1] + token]
        if numbers := re.fullmatch(r"([1-9]?\d)\.\.([1-9]?\d)", found[2]):
            first, last = sorted(map(int, numbers.groups()))
            parts = list(map(str, range(first, last + 1)))
        elif len(parts) == 1:
            parts = [UNKNOWN if ".." in found[2] else f"\\{{{found[2]}\\}}"]
        waiting += [word[: found.start()] + found[1] + part + word[found.end() :] for part in reversed(parts)]
    return done


def _globbed(case: Case, word: str, cwd: str) -> list[str]:
    tokens = _TOKEN.findall(word)
    first = next((place for place, token in enumerate(tokens) if token in "*?["), None)
    if first is None or UNKNOWN in word or (not {"*", "?"} & set(tokens) and "]" not in tokens):
        return [plain(word)]
    if re.search(r"\[[\^:=.]|\[[^\]]*\\", word) and "[" in tokens:
        raise Unclear(f"shells differ on what {plain(word)} matches")
    if re.search(r"(?:^|/)\.[*?\[]", plain(word)) and "/" in plain("".join(tokens[first:])):
        raise Unclear(f"{plain(word)} may match the folder above")
    start = os.path.join(cwd, os.path.dirname(plain("".join(tokens[:first]))))
    if not case.is_readable(os.path.realpath(start)):
        return [plain(word)]
    pattern = "".join(glob.escape(token[1]) if len(token) == 2 else token for token in tokens)
    matches = list(islice(glob.iglob(pattern, root_dir=cwd, recursive=True), _MOST_WORDS + 1))
    if len(matches) > _MOST_WORDS:
        raise Unclear(f"{plain(word)} matches too many files to check")
    return sorted(matches) or [plain(word)]
