import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cockpit.instruments.scale import units
from cockpit.instruments.scale.check import check

SOUND = [
    "200 lines * 50 us = 10 ms",
    "But 200 lines × 50 µs/line = 10 ms, which is far too little.",
    "D ≈ 10 μm²/s, L ≈ 100 μm; τ ≈ L²/D ≈ 1000s ≈ 17 min",
    '{"quantities":"D ≈ 10 μm²/s, L ≈ 100 μm","result":"τ ≈ L²/D ≈ 1000s ≈ 17 min"}',
    '{"quantities": {"D": "10 um^2/s", "L": "100 um"}, "result": "L^2/D = 1000 s"}',
    "t = L^2/(2D) = 500 s where L = 100 um and D = 10 um^2/s",
    "t = x^2/D = 100^2/10 = 1000 s",
    "2,000 terms × 1.1e-16 × 1e7 ≈ 2e-6 at most; the smallest invoice is above 1.",
    "A session = 4 agents × ~5K tokens/agent = ~20K input tokens. If it needs >90K tokens, we miss it.",
    "10 GB / 100 MB/s = 100 s",
    "1 GB / 1 Gbps = 8 s",
    "1 GB = 1024 MB",
    "7B params x 2 bytes = 14 GB",
    "500 rps * 20 ms = 10 requests",
    "3e9 cycles / 3 GHz = 1 s",
    "3 Gb / 150 bp = 2e7 reads",
    "6 m / 3 × 10^8 m/s = 20 ns",
    "1 mM * 2 mL = 2 umol",
    "m = 2 kg; v = 3 m/s; E = 0.5 * m * v^2 = 9 J",
    "sqrt(4 m^2) = 200 cm",
    "10% of 200 ms = 20 ms",
    "$0.50/hour * 24 hours = $12",
    "- **Total**: `3 × 4 s = 12 s`\r\n- 12 s < 1 min",
    "10 / 3 = 3.3",
    "1000 rows / 50 rows/page = 20 pages × 8 KB = 160 KB",
    "3 workers × 8 h = 24 worker-hours",
    "2^10 ≈ 1000",
    "5 ms per call × 1 million calls ≈ 1.4 Hours",
    "3 florps × 2 s = 6 s",
    "20 °C + 5 °C = 25 °C",
    "1 / 10 ms = 100 Hz",
    "100 ms = 20 × 5 ms",
    "1/2 h = 30 min",
    "45/60 * 100 = 75%",
    "5m * 12 = 1h",
    "2m30s * 2 = 5 min",
    "1 h 30 min * 2 = 3 h",
    "70B * 2 bytes = 140 GB",
    "6 * 7B params * 1T tokens = 4.2e22 FLOPs",
    "2M tokens * $3/M tokens = $6",
    "10 000 rows * 1 ms = 10 s",
    r"5 \times 10^{3} ms = 5 s",
    "0x10 * 2 = 32",
    "0.1 + 0.2 - 0.3 = 0",
    "2 * 3 = 6; 3 × 4 s is 2 s too slow",
]
WRONG_SUMS = {
    "200 lines * 50 us = 1 s": "0.01 s, which is 100 times less",
    "D = 10 um^2/s; L = 100 um; t = L^2/D = 10 s": "1,000 s, which is 100 times more",
    "1000 s ≈ 3 h": "0.2778 h",
    "6 / 2 = 3 * 4": "3",
    "17 × 23 = 381": "391",
    "1 GB / 1 Gbps = 1 s": "8 s",
    "So 40 widgets × 3 ms ≈ 12 s in total.": "0.12 s",
    "3 × 4 s < 10 s": "12 s",
    "$2/hour * 24 hours = $12": "$48",
    "7 * 0.07 s = 0 s": "0.49 s",
    "512B * 1000 = 512 MB": "0.512 MB",
    "1 h 30 min * 2 = 2 h": "3 h",
    "2 * 3 = 6; 50 us * 200 is 10 s": "0.01 s",
    "5 zorks * 2 = 11 zorks": "10 zorks",
}
WRONG_DIMENSIONS = {
    "D = 10 um^2/s; L = 100 um; t = L/D = 10 s": "time/length and the other is time",
    "10 MB * 5 MB/s = 2 s": "data^2/time",
    "5 m + 3 s = 8 m": "adds length to time",
    "100 requests * 2 ms = 200 MB": "time and the other is data",
    "100 users / 10 servers = 10 servers per user": "upside down",
    "exp(3 s) = 20": "exp of time",
}
UNCHECKED = {
    "3 blarg = 5 m": "“blarg” is not a known unit",
    "2 fortnites * 3 = 84 days": "“fortnite” is not a known unit",
    "3 racks * 2 = 240 servers": "“rack” is not a known unit",
    "2 furlongz * 3 = 6 smoots": "is not a known unit",
    "37 C + 273 = 310 K": "may be a temperature",
    "3 500 ms calls * 1 = 1.5 s": "words around",
    "half of 10 ms = 5 ms": "words around",
    "twice 3 × 4 = 24": "words around",
    "N × 5 ms = 2 s": "“N” has no value",
    "2 * 3 = 6; 2 * 4 = 9 - overhead": "“overhead” has no value",
    "1 request = 5 ms": "rate of exchange",
    "8-12 ms × 100 = 1 s": "range",
    "1,5 s * 2 = 3 s": "words around",
    "37 °C = 310 K": "not a known unit",
    "100 + 10% = 110": "percentage",
    "3 m * 4 m": "12 m^2",
    "It is surely fast enough.": "no arithmetic",
    "": "no calculation",
    "1 / 0 = 5": "divides by zero",
    "0 / 0 = 1": "divides by zero",
    "sqrt(-4) = 2": "negative",
    "9^9^9^9 = 1": "too large",
    "1e999999999999 * 2 = 1": "too large",
    "1e-999 * 1e300 = 1": "too small",
    "1 m^999999 = 1 m": "too high a power",
    "(" * 1500 + "1" + ")" * 1500 + " = 1": "nested",
    "-" * 3000 + "1 = 1": "nested",
    "2" + "^2" * 1500 + " = 1": "nested",
    "1 + " * 5000 + "1 = 2": "limit",
}


@pytest.mark.parametrize("text", SOUND)
def test_sound_arithmetic_passes(text):
    assert check(text).verdict == "ok", check(text)


@pytest.mark.parametrize(
    ("verdict", "cases"),
    [("wrong_arithmetic", WRONG_SUMS), ("wrong_dimensions", WRONG_DIMENSIONS), ("unchecked", UNCHECKED)],
)
def test_the_rest_get_their_verdict_and_its_reason(verdict, cases):
    found = {text: check(text) for text in cases}
    assert [(t[:50], one) for t, one in found.items() if one.verdict != verdict or cases[t] not in one.reason] == []


def test_text_is_never_run(tmp_path):
    marker = tmp_path / "ran"
    assert check(f"__import__('pathlib').Path('{marker}').touch() = 1").verdict == "unchecked"
    assert not marker.exists()


PIECES = "0 1 2.5 1e308 1e-308 10^3 m s ms kg % K L D x nan inf e ( ) + - * / ^ = ≈ < ~ sqrt ln exp per each $ ; ²"


@settings(max_examples=100)
@given(st.lists(st.sampled_from([*PIECES.split(), " ", "L = 2 m;", " = 1 s"]), max_size=14).map("".join))
def test_any_text_gets_an_answer_that_is_a_number(text):
    found = check(text)
    json.dumps(found.to_json(), allow_nan=False)
    assert not any(f"to {word}" in step.reason for step in found.steps for word in ("nan", "inf", "-inf"))


def test_plain_numbers_do_not_load_pint():
    code = "import sys; from cockpit.instruments.scale.check import check; "
    code += "print(check('2,000 terms * 3 = 6000').verdict, 'pint' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["ok", "False"]


def test_a_letter_that_pint_cannot_read_is_no_unit():
    assert units.unit("\u037a") is None
    assert units.unit("µs") == units.unit("us") is not None
