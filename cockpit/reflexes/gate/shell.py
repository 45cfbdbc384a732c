"""Walks a shell script, following its folders and variables, and puts each command and redirection to the case."""

import os
import re
from typing import NamedTuple

from tree_sitter import Node

from cockpit.reflexes.gate import commands, git, words
from cockpit.reflexes.gate.case import Case, Unclear
from cockpit.reflexes.gate.syntax import parse, text_of
from cockpit.reflexes.gate.words import UNKNOWN

Folders = frozenset[str]

_PUBLIC = re.compile(
    r"PATH|USER|LOGNAME|SHELL|LANG|TERM|HOSTNAME|VIRTUAL_ENV|PYTHONPATH|COCKPIT_(LAB|THREAD|AGENT)|[?$#]"
)
_SEQUENCES = ("program", "compound_statement", "do_group", "if_statement", "elif_clause", "else_clause", "pipeline")
_EXPRESSIONS = ("test_command", "unary_expression", "binary_expression")
_MOST_FOLDERS = 8


class _After(NamedTuple):
    """The folders that the shell may be in after a statement: if it succeeded, and in any case."""

    success: Folders
    always: Folders


def review_script(case: Case, script: str, cwd: str) -> None:
    _Walk(case).statement(parse(script), frozenset([cwd]))


class _Walk:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._variables = {"HOME": os.path.expanduser("~")}
        # By node and folder: the command whose list of files a stage of a pipeline prints.
        self._listers: dict[tuple[int, str], list[str]] = {}

    def statement(self, node: Node, here: Folders, more: tuple[Node, ...] = ()) -> _After:
        """What can't be understood is noted, and the rest is still looked at: it may hold a reason to deny."""
        try:
            if len(here) > _MOST_FOLDERS:
                raise Unclear("it changes folder too often")
            return self._statement(node, here, more)
        except Unclear as unclear:
            self._case.ask(f"it can't be understood: {unclear}")
            self._case.keep_time()
            return _After(here, here)

    def _statement(self, node: Node, here: Folders, more: tuple[Node, ...]) -> _After:
        kind, inner = node.type, [child for child in node.named_children if child.type != "comment"]
        if kind == "command":
            ends = [self._command(node, cwd, more) for cwd in here]
            return _After(*(frozenset().union(*folders) for folders in zip(*ends, strict=True)))
        if more:
            raise Unclear("words follow a redirection")
        if kind == "list":
            left, both = self.statement(inner[0], here), any(child.type == "&&" for child in node.children)
            right = self.statement(inner[1], left.success if both else left.always)
            return _After(right.success if both else left.success | right.success, left.always | right.always)
        if kind == "redirected_statement":
            return self._redirected(node, here)
        if kind == "variable_assignment":
            self._assign(node, here)
        elif kind in _EXPRESSIONS:
            self._test(node, here)
        elif kind == "for_statement":
            self._loop(node, here)
        elif kind in ("subshell", "command_substitution", "process_substitution"):
            self._sequence(node, here, in_turn=True)
        elif kind in (*_SEQUENCES, "negated_command"):
            here = self._sequence(node, here, in_turn=kind in ("program", "compound_statement", "do_group"))
        elif kind.endswith("_redirect"):
            self._redirect(node, here)
        else:
            self._case.ask(f"it can't be understood: the Gate does not follow a {kind.replace('_', ' ')}")
            self._look_inside(node, here)
        return _After(here, here)

    def _sequence(self, node: Node, here: Folders, *, in_turn: bool) -> Folders:
        """Unless each part surely runs in this shell, a change of folder may or may not have happened."""
        for child in node.named_children:
            if child.type != "comment":
                after = self.statement(child, here).always
                here = after if in_turn and not _in_background(child) else here | after
        return here

    def _look_inside(self, node: Node, here: Folders) -> None:
        for child in node.named_children:
            if child.type in ("command", "redirected_statement"):
                self.statement(child, here)
            else:
                self._look_inside(child, here)

    def _command(self, node: Node, cwd: str, more: tuple[Node, ...]) -> _After:
        argv, here = list[str](), frozenset([cwd])
        for child in (*node.children, *more):
            if child.type == "variable_assignment":
                commands.check_setting(self._case, _name(child), self._value(child, cwd))
            elif child.type.endswith("_redirect"):
                argv += [word for extra in self._redirect(child, here) for word in self._words(extra, cwd)]
            else:
                found = self._words(child, cwd)
                counted = argv and argv[0] in commands.COUNTING and self._lists_files(child, cwd)
                argv += [] if counted else found
        if argv[:1] != ["cd"]:
            lister = self._lister_before(node, cwd)
            if _is_bare(node):
                self._listers[node.id, cwd] = commands.lister_of(argv, lister)
            commands.review(self._case, commands.as_fed(argv, lister), cwd, review_script)
            return _After(here, here)
        target = argv[1] if argv[1:] else self._variables["HOME"]
        if argv[2:] or UNKNOWN in target or target.startswith(("-", "+")):
            raise Unclear("the folder that it changes to is not known")
        # `cd` takes `..` by the path as written, and other programs by the real one.
        there = frozenset(
            self._case.read(one, cwd, contents=False)
            for one in (target, os.path.normpath(f"{cwd}/{target}" if target[:1] != "/" else target))
        )
        there |= {os.path.normpath(os.path.join(cwd, target))}
        return _After(there, there if all(map(os.path.isdir, there)) else there | here)

    def _lists_files(self, node: Node, cwd: str) -> bool:
        inner = node.named_children if node.type == "command_substitution" else []
        return len(inner) == 1 and bool(self._listers.get((inner[0].id, cwd)))

    def _lister_before(self, node: Node, cwd: str) -> list[str]:
        pipe, before = node.prev_sibling, node.prev_named_sibling
        if not (pipe and pipe.type == "|" and before and _is_bare(node)):
            return []
        if before.type == "redirected_statement" and [text_of(one) for one in before.children[1:]] == ["2>/dev/null"]:
            before = before.children[0]
        return self._listers.get((before.id, cwd), [])

    def _redirected(self, node: Node, here: Folders) -> _After:
        body = node.child_by_field_name("body")
        redirects = [child for child in node.named_children if child != body]
        more = tuple(extra for one in redirects if one.type == "file_redirect" for extra in _targets(one)[1:])
        after = self.statement(body, here, more) if body else _After(here, here)
        # The parser hangs the redirection of a list's last command on the whole list.
        for redirect in redirects:
            self._redirect(redirect, here | after.always)
        # A redirection that fails keeps its command from running.
        return _After(after.success, after.always | here)

    def _redirect(self, node: Node, here: Folders) -> list[Node]:
        """Returns the words after its target, which are the command's."""
        if node.type == "heredoc_redirect":
            for child in node.named_children:
                if not child.type.startswith("heredoc_") and child.type != "file_descriptor":
                    if child.type == "file_redirect" and _targets(child)[1:]:
                        raise Unclear("words follow a redirection")
                    if self.statement(child, here).always != here:
                        raise Unclear("it changes folder beside a here-document")
            return []
        operator, targets = next(child.type for child in node.children if not child.is_named), _targets(node)
        for cwd in here:
            for target in (word for one in targets[:1] for word in self._words(one, cwd)):
                if operator == "<<<" or (operator in (">&", "<&") and re.fullmatch(r"[012-]", target)):
                    continue
                if UNKNOWN in target:
                    raise Unclear("the file that it redirects to is known only when it runs")
                if operator == "<":
                    self._case.read(target, cwd)
                else:
                    commands.check_write(self._case, target, cwd)
        return targets[1:]

    def _assign(self, node: Node, here: Folders) -> None:
        name, values = _name(node), {self._value(node, cwd) for cwd in here}
        commands.check_setting(self._case, name, min(values))
        if not node.parent or node.parent.type != "program" or _in_background(node) or "+=" in text_of(node):
            raise Unclear(f"{name} may or may not be set")
        self._variables[name] = min(values) if len(values) == 1 else UNKNOWN

    def _value(self, assignment: Node, cwd: str) -> str:
        value = assignment.child_by_field_name("value")
        return words.plain(words.at_home(self._word(value, cwd))) if value else ""

    def _loop(self, node: Node, here: Folders) -> None:
        variable, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        assert variable and body
        commands.check_setting(self._case, name := text_of(variable), UNKNOWN)
        for cwd in here:
            values = [word for value in node.children_by_field_name("value") for word in self._words(value, cwd)]
            for self._variables[name] in values or [UNKNOWN]:
                if self.statement(body, frozenset([cwd])).always != {cwd}:
                    self._case.ask("it can't be understood: it changes folder in a loop")
        self._variables[name] = UNKNOWN

    def _test(self, node: Node, here: Folders) -> None:
        for child in node.children:
            if child.type in _EXPRESSIONS:
                self._test(child, here)
            elif child.type == "test_operator" and re.fullmatch(r"-[defnrswxzL]", text_of(child)):
                continue
            elif child.is_named:
                for cwd in here:
                    self._word(child, cwd)
            elif child.type not in ("[", "]", "[[", "]]", "!", "=", "==", "!="):
                raise Unclear(f"the Gate does not follow {child.type} in a test")

    def _words(self, node: Node, cwd: str) -> list[str]:
        if node.type == "process_substitution":
            self.statement(node, frozenset([cwd]))
            return ["/dev/stdin"]
        word = self._word(node, cwd)
        # An unquoted variable with nothing in it leaves no argument behind.
        return words.expand(self._case, word, cwd) if word or re.search("['\"]", text_of(node)) else []

    def _word(self, node: Node, cwd: str, *, in_quotes: bool = False) -> str:
        kind, text = node.type, text_of(node)
        if kind in ("word", "number", "brace_expression") and not re.search("[$`]", re.sub(r"\\.", "", text)):
            return text
        if kind in ("command_name", "concatenation"):
            return "".join(self._word(child, cwd) for child in node.children)
        if kind == "raw_string":
            return words.quoted(text[1:-1])
        if kind == "ansi_c_string" and re.fullmatch(r"(?:[^\\]|\\[tn])*", text):
            return words.quoted(text[2:-1].replace("\\t", "\t").replace("\\n", "\n"))
        if kind == "string":
            return self._string(node, cwd)
        # Inside quotes, the parser counts the blanks before an expansion as a part of it.
        blanks, text = text[: len(text) - len(text.lstrip())], text.lstrip()
        if kind == "command_substitution":
            self.statement(node, frozenset([cwd]))
            value = cwd if text in ("$(pwd)", "`pwd`") else UNKNOWN
            value = git.top_of(cwd) or UNKNOWN if text == "$(git rev-parse --show-toplevel)" else value
            # It names no revision, so git is then judged on all of history.
            value = "(merge-base)" if re.fullmatch(r"\$\(git merge-base(?: \w[\w./~^-]*){2}\)", text) else value
        elif re.fullmatch(r"\$\(\([\d +*/%-]+\)\)", text):
            value = UNKNOWN
        elif kind in ("simple_expansion", "expansion") and (named := re.fullmatch(r"\$(\w+|[?$#])|\$\{(\w+)\}", text)):
            value = self._variable(named[1] or named[2], cwd)
        else:
            self._case.ask(f"it can't be understood: `{text[:40]}` is known only when it runs")
            self._look_inside(node, frozenset([cwd]))
            value = UNKNOWN
        return blanks + (words.quoted(value) if in_quotes or not re.search(r"[\s*?\[]", value) else UNKNOWN)

    def _variable(self, name: str, cwd: str) -> str:
        if name not in self._variables and name != "PWD" and not _PUBLIC.fullmatch(name):
            self._case.ask(f"it uses ${name}, whose value is not known and may be a secret")
        return cwd if name == "PWD" else self._variables.get(name, UNKNOWN)

    def _string(self, node: Node, cwd: str) -> str:
        source, done, word = node.text or b"", 1, ""
        if source[:1] != b'"':
            raise Unclear(f"a shell may read {text_of(node)[:40]} in another way")
        for child in node.named_children:
            if child.type != "string_content":
                word += _in_quotes(source[done : child.start_byte - node.start_byte].decode())
                word, done = word + self._word(child, cwd, in_quotes=True), child.end_byte - node.start_byte
        return word + _in_quotes(source[done:-1].decode())


def _in_quotes(text: str) -> str:
    if re.search(r"""[`"]|\$[\w({\[@*!#?$-]|\$\\\n""", re.sub(r"\\[^\n]", " ", text)):
        raise Unclear(f"a shell may find something to run in {text[:40]}")
    return words.quoted(re.sub(r'\\([$`"\\])|\\\n', lambda found: found[1] or "", text))


def _targets(redirect: Node) -> list[Node]:
    return [child for child in redirect.named_children if child.type != "file_descriptor"]


def _is_bare(command: Node) -> bool:
    """Whether its input is surely its pipe's. The parser may hang its redirection on any statement around it."""
    around = command.parent
    while around and not (around.type == "redirected_statement" and "<" in text_of(around)):
        around = around.parent
    return around is None and not any(child.type.endswith("_redirect") for child in command.children)


def _name(assignment: Node) -> str:
    return text_of(assignment.children[0])


def _in_background(node: Node) -> bool:
    return node.next_sibling is not None and node.next_sibling.type == "&"
