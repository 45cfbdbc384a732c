"""Damages a sound sample: its bytes, its words, or the values in its JSON or TOML."""

import json
import re
from contextlib import suppress

_PIECES = [
    *"{}[]()<>:;,.\"'`\\/|&$#*?!=+-_~%^@ \t\r\n\0\x1b\x7f\x85\xa0§²٣½İßǅ“”—\u2028\u202e\ufeff\u0301日😀",
    *("\r\n", "\n\n", "```", "---\n", "...", "<!--", "/*", "$(", "${", "<<E\n", "\x1b[", "\x1b]8;;", "\\u", "\\ud800"),
    *("\\u0000", "0", "-1", "1e999", "1e-999", "9" * 30, "9" * 5000, "NaN", "null", "true", "**", "../", "~nobody/"),
    *("!!int ", "!!timestamp ", "!!binary ", "!!set ", "&a ", "*a", "? ", "<<: ", "&#x110000;", "<![", "(?", "{0}"),
]
_VALUES = [
    None,
    True,
    0,
    -1,
    2**63,
    10**400,
    0.5,
    1e308,
    "",
    " ",
    "\ud800",
    "\0",
    "a\nb",
    "../x",
    "~x/y",
    "٣",
    "x" * 5000,
]
_VALUES += [[], [[]], [None], [1], [""], {}, {"": None}, "9999-12-31T23:59:59-23:00", "0001-01-01T00:00:00+23:00"]
_TOML_VALUES = ["0", "-1", "nan", "inf", "true", "[]", "[[]]", "[1]", "{}", "[{}]", "1979-05-27", "1e308", "9" * 5000]
_TOML_VALUES += ['""', '"("', '"\\u0000"']
_TOML_VALUES += ['"a{99999999999}"', '"~x/y"', '[""]', '"**"', '"["']
_WORD = re.compile(rb"\w+|\s+|.", re.DOTALL)
# Long enough that quadratic work takes many seconds, and linear work a fraction of one.
_PUMPED_BYTES = 100_000


def mutated(random, samples):
    data = random.choice(samples)
    if random.random() < 0.03:
        return _pump(random, data)
    for _ in range(random.choice([1, 1, 1, 2, 3, 8])):
        change = random.choice([_json_value, _json_value, _toml_value, _word, _word, _word, _slice, _byte])
        data = change(random, data) or _word(random, data)
    return data


def _piece(random, data):
    words = _WORD.findall(data[:20_000])
    return random.choice(words) if words and random.random() < 0.3 else random.choice(_PIECES).encode()


def _word(random, data):
    words = _WORD.findall(data)
    place = random.randint(0, len(words))
    words[place : place + random.choice([0, 1, 1, 3])] = [_piece(random, data)] * random.choice([0, 1, 1, 1, 2])
    return b"".join(words)


def _slice(random, data):
    start, end = sorted(random.randint(0, len(data)) for _ in range(2))
    return random.choice([data[:start], data[end:], data[:start] + data[end:], data[:end] + data[start:]])


def _byte(random, data):
    place = random.randint(0, len(data))
    return data[:place] + random.randbytes(1) + data[place + 1 :]


def _pump(random, data):
    place = random.randint(0, len(data))
    own = data[place : place + random.randint(1, 12)]
    piece = random.choice([own, _piece(random, data), _piece(random, data) + _piece(random, data)]) or b" "
    return data[:place] + piece * (_PUMPED_BYTES // len(piece)) + data[place:]


def _toml_value(random, data):
    if not (found := list(re.finditer(rb"(?m)^[\w.]+ = (.*)", data))):
        return None
    one = random.choice(found)
    return data[: one.start(1)] + random.choice(_TOML_VALUES).encode() + data[one.end(1) :]


def _json_value(random, data):
    """In the whole text if that is JSON, and otherwise in one of its lines."""
    for part in (data, random.choice(data.split(b"\n"))):
        with suppress(ValueError, RecursionError):
            holder, key = random.choice(list(_places(box := [json.loads(part)])))
            if (chance := random.random()) < 0.15 and holder is not box:
                del holder[key]
            elif chance < 0.45 and isinstance(holder[key], str):
                holder[key] = _word(random, holder[key].encode()).decode(errors="replace")
            elif chance < 0.5:
                holder[key] = json.loads("[" * (depth := random.choice([60, 70, 300, 700])) + "]" * depth)
            else:
                holder[key] = random.choice(_VALUES)
            return data.replace(part.strip(), json.dumps(box[0]).encode(), 1)
    return None


def _places(holder):
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])
