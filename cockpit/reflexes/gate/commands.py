"""Judges one command by its words. Only a program that is known to do nothing but read gets by."""

import os
import re
from collections.abc import Callable
from fnmatch import fnmatch
from itertools import dropwhile

from cockpit.reflexes.gate import git, readers
from cockpit.reflexes.gate.arguments import split, table
from cockpit.reflexes.gate.case import Case, Unclear
from cockpit.reflexes.gate.words import UNKNOWN

ReviewScript = Callable[[Case, str, str], None]

_SYSTEM_FOLDERS = ("/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin")
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
# Programs that run the command which follows, and what may come in between.
_WRAPPERS = {
    "command": r"",
    "builtin": r"",
    "time": r"(?:-p )?",
    "env": r"",
    "nice": r"(?:-n ?\d+ )?",
    "timeout": r"[\d.]+[smh]? ",
    "stdbuf": r"(?:-[oe][L0] )+",
    "sudo": r"(?:-u \S+ |-\w+ )*",
    "doas": r"",
    "nohup": r"",
    "exec": r"",
    "busybox": r"",
    "xargs": r"(?:-[0r] |-[nPL] ?\d+ |-I ?\{\} )*",
}
_HARMLESS_SETTING = re.compile(
    r"(?!\w*(?:path|_proxy)=|npm_)[a-z][a-z\d_]*=.*|(?:LC_\w+|LANG|TZ|NO_COLOR|COLUMNS)=[\w./-]*|(?:GIT_)?PAGER=(?:cat)?",
    re.DOTALL,
)
# These show no more of a file than its name and size, so any list of the project's files will do for them.
COUNTING = ("wc", "ls", "echo", "basename", "dirname", "stat")
_LISTS = re.compile(r"(?:git (?:ls-files(?: -z)?|diff --name-only)|rg (?:--files|-l)|grep -(?:rl|lr)|ls)(?: [^-]\S*)*")
_FIND_TESTS = re.compile(
    r"-(?:i?name|i?path|i?regex|regextype|i?wholename|x?type|m(?:ax|in)depth|[mac](?:time|min)|size|perm|user|group"
    r"|newer\w*|printf|links)"
)
_FIND_WORDS = re.compile(r"[()!]|-(?:[oa]|or|and|not|prune|empty|ls|depth|xdev|quit|executable|readable)")
# Programs whose work is set by a file that the command does not name.
_RECIPES = {
    "make": "Makefile",
    "npm": "package.json",
    "yarn": "package.json",
    "pnpm": "package.json",
    "just": "justfile",
}


def check_setting(case: Case, name: str, value: str) -> None:
    if not _HARMLESS_SETTING.fullmatch(f"{name}={value}"):
        case.ask(f"it sets {name}, which can change what a program does")


def check_write(case: Case, written: str, cwd: str) -> None:
    if case.write(written, cwd):
        case.ask(f"it writes {case.shown(case.name(written, cwd))}, with no diff to check")


def review(case: Case, argv: list[str], cwd: str, review_script: ReviewScript) -> None:
    if not argv:
        return
    if UNKNOWN in argv[0]:
        raise Unclear("the program that it runs is known only when it runs")
    folder, name = os.path.split(argv[0])
    given, rules = argv[1:], [rule for rule in case.policy.rule if rule.starts(argv)]
    for rule in rules:
        if rule.verdict != "allow":
            case.find(rule.verdict, rule.said)
    is_known = UNKNOWN not in "".join(given)
    vouched = any(rule.verdict == "allow" for rule in rules)
    if folder and folder not in _SYSTEM_FOLDERS:
        _other(case, argv, cwd, vouched)
    elif _is_report(name, given):
        return
    elif name == "cockpit" and given[:1] == ["--json"]:
        review(case, [name, *given[1:], "--json"] if set(given) != {"--json"} else [name], cwd, review_script)
    elif name == "pdftotext" and [word for word in given if word != "-layout"][1:] == ["-"] and is_known:
        case.read(next(word for word in given if word != "-layout"), cwd)
    elif name == "sqlite3" and is_known and _is_query(given, cwd):
        case.read(given[-2], cwd)
    elif name in _WRAPPERS:
        review(case, _unwrapped(case, name, given), cwd, review_script)
    elif name in _SHELLS and len(given) == 2 and re.fullmatch(r"-[leu]*c", given[0]) and UNKNOWN not in given[1]:
        review_script(case, given[1], cwd)
    elif name == "eval":
        case.ask("it can't be understood: eval runs text as a command")
        review_script(case, " ".join(given), cwd)
    elif name == "git":
        git.review(case, given, cwd)
    elif name == "find":
        _find(case, given, cwd, review_script)
    elif (reader := readers.reader_of([name, *given])) and not (vouched and readers.readers()[reader].only):
        readers.review(case, reader, given[reader.count(" ") :], cwd)
    else:
        _other(case, argv, cwd, vouched)


def _is_report(name: str, given: list[str]) -> bool:
    reports = table()["reports"]
    if name == "command" and given[:1] in (["-v"], ["-V"]):
        return True
    # pytest loads the project's plugins to print its help.
    asks = given == ["--version"] or (given == ["--help"] and name != "pytest")
    if asks and (name in reports["versions"].split() or name in readers.readers()):
        return True
    line = " ".join(word.replace(" ", UNKNOWN) for word in (name, *given))
    return any(re.fullmatch(pattern, line) for pattern in reports["lines"])


def _is_query(given: list[str], cwd: str) -> bool:
    """sqlite3 makes a database that is not there."""
    known = table()["sqlite"]
    return (
        len(given) > 1
        and set(given[:-2]) <= set(known["flags"].split())
        and not re.match(r"-|file:", given[-2])
        and os.path.isfile(os.path.join(cwd, given[-2]))
        and bool(re.fullmatch(known["query"], given[-1]))
        and set(re.findall(r"""(\w+|[^\w\s(,=<>+*-])\s*\(""", given[-1].lower())) <= set(known["calls"].split())
    )


def _unwrapped(case: Case, name: str, given: list[str]) -> list[str]:
    while name == "env" and given and re.match(r"\w+=", given[0]):
        check_setting(case, *given[0].split("=", 1))
        given = given[1:]
    if name == "env" and not given:
        case.ask("it prints the environment, which may hold secrets", "secret")
    between = re.match(_WRAPPERS[name], "".join(f"{word.replace(' ', UNKNOWN)} " for word in given))
    if between is None or ((inner := given[between[0].count(" ") :])[:1] and inner[0].startswith("-")):
        raise Unclear(f"the Gate does not know these options of {name}")
    if name in ("sudo", "doas"):
        case.ask("it runs as another user")
    elif name in ("nohup", "exec", "busybox"):
        case.ask(f"it runs under {name}, which the Gate does not follow")
    return [*inner, UNKNOWN] if name == "xargs" and inner else inner


def lister_of(argv: list[str], before: list[str]) -> list[str]:
    """The command whose list of files this one prints, or a part of it. Empty if it may print anything else."""
    line = " ".join(word.replace(" ", "_") for word in argv)
    if argv[:1] == ["find"]:
        return [] if {"-exec", "-printf", "-ls"} & set(argv) else argv
    if _LISTS.fullmatch(line):
        return argv
    return before if re.fullmatch(r"sort|(?:head|tail)(?: -(?:n ?)?\d+)?|grep(?: -[viEF]+)* [^-]\S*", line) else []


def as_fed(argv: list[str], lister: list[str]) -> list[str]:
    """`xargs` after a list of files, as a command that names them."""
    if not lister or argv[:1] != ["xargs"]:
        return argv
    inner = list(dropwhile(("-0", "-r").__contains__, argv[1:]))
    if not inner or inner[0] not in readers.readers() or {";", "+", "{}"} & set(inner):
        return argv
    if inner[0] in COUNTING:
        return inner
    if lister[0] == "find":
        return [*lister, "-exec", *inner, "{}", "+"]
    others = [word for word in inner[1:] if not re.fullmatch(r"-[nilLwcEFHhI]+", word)]
    from_here = lister[:2] == ["git", "ls-files"] and not re.search(r"\.\.|:| /", " ".join(lister))
    if from_here and inner[0] == "grep" and len(others) == 1 and others[0][:1] != "-":
        # That shows no more than a search of the whole folder.
        return ["grep", "-R", f"--regexp={others[0]}", "."]
    return argv


def _find(case: Case, given: list[str], cwd: str, review_script: ReviewScript) -> None:
    if any(UNKNOWN in word for word in given):
        raise Unclear("what find is given is known only when it runs")
    count = next((place for place, word in enumerate(given) if word.startswith(("-", "(", "!"))), len(given))
    starts, rest, names = given[:count] or ["."], iter(given[count:]), list[str]()
    folders = [case.read(start, cwd, contents=False) for start in starts]
    narrows = not {"-o", "-or", "-not", "!"} & set(given)
    for word in rest:
        if _FIND_TESTS.fullmatch(word):
            value = next(rest, "")
            names += [value] if word == "-name" and not re.search(r"[\[\\]", value) and narrows else []
        elif word in ("-print", "-print0"):
            # What is printed may be piped on, whatever tests follow.
            narrows = False
        elif word == "-exec":
            argv = list(iter(lambda: next(rest, ";"), ";"))
            if "+" in argv[:-1] or not argv or any("{}" in part and part != "{}" for part in argv):
                raise Unclear("the command that find runs is not plain to see")
            reader = readers.readers().get(argv[0])
            if reader is None or reader.most is not None or argv[0].endswith(("awk", "sed")):
                case.ask(f"it runs {argv[0]} on whatever it finds")
            # It is judged on the worst of what it could find.
            worst = [path for folder in folders for path in case.guarded_below(folder, links=True, own=True)]
            worst = [path for path in worst if all(fnmatch(os.path.basename(path), name) for name in names)]
            for path in (*worst[: 0 if argv[0] in COUNTING else 20], *(starts if reader else [UNKNOWN])):
                review(case, [path if part == "{}" else part for part in argv if part != "+"], cwd, review_script)
        elif word == "-delete":
            case.ask("it deletes whatever it finds")
            for start in starts:
                case.write(start, cwd, "deletes in")
        elif not _FIND_WORDS.fullmatch(word):
            case.ask(f"with {word}, find may do more than list")


def _other(case: Case, argv: list[str], cwd: str, vouched: bool) -> None:
    name, arguments = os.path.basename(argv[0]), split(argv[1:], "")
    kind = next((kind for kind, names in table()["others"].items() if name.split(".")[0] in names.split()), "")
    operands = [word for word in arguments.operands if UNKNOWN not in word]
    before = len(case.findings)
    if kind == "deletes":
        for operand in operands:
            case.delete(operand, cwd, recursive=arguments.has("-r -R --recursive"))
    elif kind in ("writes", "copies"):
        for operand in operands[-1:] if kind == "copies" else operands:
            check_write(case, operand, cwd)
        for operand in operands[:-1] if kind == "copies" else ():
            case.read(operand, cwd)
        plainly = not arguments.flags and len(operands) == len(arguments.operands)
        if name in ("tee", "mv", "cp") and argv[0] == name and plainly and _posts(case, name, operands, cwd):
            return
    else:
        # A file may be given as `@file`, `name=file` or `--flag=file`.
        for word in (*operands, *(value for _, value in arguments.flags if value and UNKNOWN not in value)):
            _mentioned(case, re.split("[@=]", word)[-1], cwd, vouched and not kind)
        if "/" in argv[0] or name in _RECIPES:
            case.name(_RECIPES.get(name, argv[0]), cwd)
    if kind == "network":
        case.ask(f"{name} can send data over the network", "network")
    elif kind == "wipes":
        case.find("deny", f"{name} wipes a disk")
    elif kind == "stops":
        case.ask(f"{name} stops other programs")
    elif kind:
        if len(case.findings) == before:
            case.ask(f"{name} {'deletes' if kind == 'deletes' else 'changes'} files")
    elif name in ("printenv", "set", "export"):
        case.ask("it prints the environment, which may hold secrets", "secret")
    elif name in _SHELLS and not operands:
        case.ask(f"it can't be understood: {name} runs whatever it is fed", "shell")
    elif not vouched or any(UNKNOWN in word or re.match(r"-\w.*/", word) for word in argv[1:]):
        case.ask(f"it runs {argv[0]}, whose effects the Gate can't see", "code")


def _posts(case: Case, name: str, operands: list[str], cwd: str) -> bool:
    """Whether it only puts a file in the agent's own outbox."""
    written = operands[-1:] if name == "cp" else operands
    return bool(written) and all(case.in_outbox(case.name(one, cwd)) for one in written)


def _mentioned(case: Case, word: str, cwd: str, vouched: bool) -> None:
    if not word or "\n" in word or len(word) > 1000 or "://" in word:
        return
    real = case.name(word, cwd)
    if vouched or (case.is_secret(real) and (os.path.exists(real) or re.search("[/.]", word))):
        case.read(word, cwd)
