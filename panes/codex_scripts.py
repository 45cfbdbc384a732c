"""Reads which tools a script for Codex's `exec` calls, and with what, without running it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

_JAVASCRIPT = Language(tree_sitter_javascript.language())
# With any of these, a script could reach a tool or change its arguments in a way that its text does not show.
_REFLECTIVE = re.compile(
    r"eval|Function|globalThis|global|self|this|with|import|Reflect|Proxy|constructor|prototype|__\w+__|toJSON|raw"
    r"|\w+PrototypeOf|define\w+|getOwnProperty\w+|.*\\.*"
)
_NAMES = ("identifier", "property_identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_WORDS = {"true": True, "false": False, "null": None}


class Unknown:
    """Stands for a value that only running the script would give."""


@dataclass(frozen=True)
class Script:
    # Each call's tool, and its argument: a string, a dict or `Unknown`.
    calls: list[tuple[str, Any]]
    # It looks up no member by a computed name, which could be a reflective one.
    is_plain: bool


def read_script(source: str) -> Script | None:
    """Return the script's tool calls, or None if it may make others."""
    root = Parser(_JAVASCRIPT).parse(source.encode(errors="replace")).root_node
    nodes = list(_walk(root))
    names = [node for node in nodes if node.type in (*_NAMES, "this", "with", "import")]
    is_raw_tag = {node.id for node in names if node.parent and _is_raw_tag(node.parent)}
    if root.has_error or "\r" in source:
        return None
    if any(_REFLECTIVE.fullmatch(_text(node)) and node.id not in is_raw_tag for node in names):
        return None
    calls = [_call_of(node) for node in names if _text(node) == "tools" and node.type != "property_identifier"]
    if None in calls:
        return None
    indexes = (node.child_by_field_name("index") for node in nodes if node.type == "subscript_expression")
    is_plain = all(index and index.type == "number" for index in indexes)
    is_plain = is_plain and not any(node.type == "computed_property_name" for node in nodes)
    try:
        return Script([(tool, _value(given, names)) for tool, given in filter(None, calls)], is_plain)
    except RecursionError:
        return None


def _call_of(tools: Node) -> tuple[str, Node | None] | None:
    """Return the tool and its argument, if this mention of `tools` is in `tools.name(argument)`."""
    member = tools.parent
    call = member.parent if member and member.type == "member_expression" else None
    if not member or not call or call.type != "call_expression" or call.child_by_field_name("function") != member:
        return None
    arguments = call.child_by_field_name("arguments")
    given = _parts(arguments) if arguments and arguments.type == "arguments" else []
    return _text(member.child_by_field_name("property")), given[0] if given else None


def _value(node: Node | None, names: list[Node]) -> Any:
    match node.type if node else "", _parts(node) if node else []:
        case "string" | "template_string", parts:
            return _string(parts)
        case "call_expression", [tag, template] if _is_raw_tag(tag) and _string(_parts(template)) is not Unknown:
            return _text(template)[1:-1]
        case "binary_expression", [left, right] if node and _text(node.child_by_field_name("operator")) == "+":
            start, end = _value(left, names), _value(right, names)
            return start + end if isinstance(start, str) and isinstance(end, str) else Unknown
        case "identifier" | "shorthand_property_identifier", _:
            return _constant(_text(node), names)
        case "object", members:
            return _object(members, names)
        case "number", _:
            return _text(node)
        case word, _:
            return _WORDS.get(word, Unknown)


def _object(members: list[Node], names: list[Node]) -> Any:
    found = {}
    for member in members:
        key = member.child_by_field_name("key")
        if member.type == "shorthand_property_identifier":
            found[_text(member)] = _value(member, names)
        elif key and key.type in ("property_identifier", "string"):
            name = _string(_parts(key)) if key.type == "string" else _text(key)
            if name is Unknown or _REFLECTIVE.fullmatch(name):
                return Unknown
            found[name] = _value(member.child_by_field_name("value"), names)
        else:
            return Unknown
    return found


def _constant(name: str, names: list[Node]) -> Any:
    """Return the string that a `const` gives a name, if nothing else in the script could bind that name."""
    mentions = [node for node in names if _text(node) == name and node.type != "property_identifier"]
    match [node for node in mentions if not _is_only_read(node)]:
        case [Node(parent=Node(type="variable_declarator", parent=Node() as declaration) as declarator) as bound]:
            if _text(declaration.child(0)) == "const" and declarator.child_by_field_name("name") == bound:
                value = _value(declarator.child_by_field_name("value"), names)
                return value if isinstance(value, str) else Unknown
    return Unknown


def _is_only_read(name: Node) -> bool:
    within = name.parent.type if name.parent else ""
    return name.type == "shorthand_property_identifier" or within in ("arguments", "pair", "binary_expression")


def _string(parts: list[Node]) -> Any:
    pieces = []
    for part in parts:
        text = _text(part)
        if part.type == "string_fragment":
            pieces.append(text)
        elif part.type != "escape_sequence" or (text[1:].isdigit() and text != r"\0"):
            return Unknown
        elif text[1] in "xu":
            if not re.fullmatch(r"\{?0*[0-9a-fA-F]{1,5}\}?", text[2:]):
                return Unknown
            pieces.append(chr(int(text[2:].strip("{}"), 16)))
        else:
            pieces.append(_ESCAPES.get(text[1:], text[1:]))
    # JavaScript may write one character as two escapes.
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _is_raw_tag(node: Node) -> bool:
    """Tell whether this is the tag in String.raw`…`."""
    after = node.next_named_sibling
    return _text(node) == "String.raw" and after is not None and after.type == "template_string"


def _walk(root: Node) -> Iterator[Node]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.children)


def _parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _text(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""
