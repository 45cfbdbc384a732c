"""Texts that make a careless parser take quadratic time: an opening, then one piece many times over."""

OPEN = '```delta\n{"operation": "ADD", "section": "tests", "payload": '
HOSTILE = {
    "backticks": ("", "`"),
    "openers": ("", "```delta\n"),
    "openers on a line": ("x ", "```delta x "),
    "blocks on a line": ("", "```delta {}``` "),
    "foreign fences on a line": ("", "```a``` "),
    "bare fences": ("", "```\n\n"),
    "wrappers left open": ("", "```text\n```delta\n```\n"),
    "admonitions": ("", ":::a\n"),
    "closers too short": ("", '````\n{"a": 1}\n```\n~~~~\n{}\nx\n'),
    "quotations": ("", "> a\nb\n"),
    "open comments": ("", "<!--\n"),
    "open brackets": ("", "[\n"),
    "bare objects": ("", '{"a":\n\n'),
    "spaces": ("{", " "),
    "blank lines": ("```json\n", "\n"),
    "prose tags": ("", "* DELTA["),
    "quotes": (OPEN, '"\\'),
    "curly quotes": (OPEN, "“a"),
    "block comments": (OPEN, "/* "),
    "braces": (OPEN, "{"),
    "restarts": (OPEN, '{"a": 1, {    '),
    "long name": (OPEN + '{"name": "', "H-a-"),
    "long list": (OPEN + '{"name": "a", "anchors": "', "(["),
}


def hostile_text(name, size):
    opening, piece = HOSTILE[name]
    return opening + piece * (size // len(piece)) + '"}}\n'
