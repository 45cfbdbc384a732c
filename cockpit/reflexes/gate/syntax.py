"""Parses shell with tree-sitter, and refuses the text on which that parser and a real shell are known to differ."""

import re
from functools import cache
from itertools import pairwise

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from cockpit.reflexes.gate.case import Unclear

_LONGEST = 200_000
# The parser's time can grow with their square, and no other thread runs meanwhile.
_MOST_OPERATORS = 4000
_ODD_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\x7f-\xa0\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")
_IN_A_LINE = re.compile(rb"[ \t](?:[ \t]|\\\n)*")
_BETWEEN = re.compile(rb"(?:[ \t\n](?:[ \t\n]|\\\n)*)?")
_ONE_LINE = ("command", "file_redirect", "herestring_redirect", "redirected_statement")
_GAPLESS = ("concatenation", "variable_assignment", "simple_expansion", "command_name")


@cache
def _language() -> Language:
    return Language(tree_sitter_bash.language())


def parse(script: str) -> Node:
    if len(script) > _LONGEST or sum(map(script.count, "()<>|&;")) > _MOST_OPERATORS:
        raise Unclear("it is too long to check")
    if _ODD_CHARACTER.search(script):
        raise Unclear("it holds control or invisible characters")
    source = script.encode()
    root = Parser(_language()).parse(source).root_node
    if root.has_error or source[: root.start_byte].strip() or source[root.end_byte :].strip():
        raise Unclear("it does not parse as shell")
    waiting = [root]
    while waiting:
        if not _is_faithful(node := waiting.pop(), source):
            raise Unclear(f"a shell may read `{text_of(node).strip()[:40]}` in another way")
        waiting += [] if node.type == "heredoc_body" else node.children
    return root


def text_of(node: Node) -> str:
    return (node.text or b"").decode()


def _is_faithful(node: Node, source: bytes) -> bool:
    text, children = text_of(node), node.children
    if node.type == "word":
        return bool(text) and not re.search(r"""[\s$`'"\\;&|<>()]""", re.sub(r"\\[^\n]", "", text))
    if node.type == "comment":
        return "\n" not in text and (not node.start_byte or source[node.start_byte - 1] in b" \t\n")
    if node.type == "command_substitution" and text.lstrip().startswith("`"):
        return not re.search(r"""[\\`#'"]""", text.strip()[1:-1])
    if node.type == "heredoc_redirect":
        return _ends_where_a_shell_would(node, source)
    if node.type in ("string", "heredoc_body"):
        return True
    for left, right in pairwise(children):
        gap = source[left.end_byte : right.start_byte]
        if node.type in _GAPLESS:
            fits = not gap
        elif node.type in _ONE_LINE:
            fits = bool(_IN_A_LINE.fullmatch(gap)) or not (
                gap or (left.is_named and "redirect" not in right.type and left.type != "file_descriptor")
            )
        else:
            fits = bool(_BETWEEN.fullmatch(gap))
        if not fits:
            return False
    return True


def _ends_where_a_shell_would(heredoc: Node, source: bytes) -> bool:
    parts = {child.type: child for child in heredoc.children}
    if not (start := parts.get("heredoc_start")) or not (end := parts.get("heredoc_end")):
        return False
    if not (marker := re.fullmatch(r"""(['"]?)(\w+)\1""", text_of(start))):
        return False
    line_end = source.find(b"\n", start.end_byte)
    indent = rb"\t*" if "<<-" in parts else b""
    closing = re.compile(rb"\n" + indent + marker[2].encode() + rb"(?=\n|\Z)").search(source, line_end)
    on_its_line = all(one.end_byte <= line_end for one in heredoc.children if not one.type.startswith("heredoc_"))
    # The parser misses some of what a shell would run in a body whose marker has no quotes.
    inert = bool(marker[1]) or not re.search(rb"[$`\\]", source[line_end : end.start_byte])
    return (
        closing is not None
        and closing.end() == end.end_byte
        and on_its_line
        and inert
        and not source[:line_end].endswith(b"\\")
    )
