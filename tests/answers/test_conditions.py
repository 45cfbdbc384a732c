"""Conditions decide only what a run really shows."""

import pytest

from cockpit.protocol.conditions import Reading, Void, holds
from cockpit.threads.answers.verdicts import Run, judge

OUTPUT = (
    "warming up\nmisses=7\r\nmisses=13500\n  ratio = "
    "0.5\nok=true\ntook=5ms\nname=cache\nversion=1.10\nbad=nan\nx=1 y=2\n"
)
READING = Reading(0, 2.5, OUTPUT, "Traceback\n")


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("misses > 1000 and exit == 0", True),
        ("misses > 1000 && exit != 0", False),
        ("0 < ratio <= 1 || exit == 3", True),
        ("ok", True),
        ("ok == true and ok == 'true' and ok == True", True),
        ("name == 'cache' and version == '1.10'", True),
        ("'Traceback' in stderr and 'a && b' not in stdout", True),
        ("abs(seconds - 2) < 1 and exit in (0, 1)", True),
        ("stdout.count('misses') == 1", False),
    ],
)
def test_a_condition_is_decided(condition, expected):
    assert holds(condition, READING) is expected


@pytest.mark.parametrize(
    ("condition", "why"),
    [
        ("exit == 0 or hits > 3", "printed no line hits="),
        ("y == 2", "printed no line y="),
        ("took == 5", "compares the text '5ms' with 5"),
        ("took < 9", "can't be worked out"),
        ("bad < 1", "not known as a number"),
        ("misses", "neither true nor false"),
        ("1 == 1", "names no value"),
        ("the cache misses a lot", "not an expression"),
        ("__import__('os').system('true') == exit", "may"),
        ("stdout.__class__ == 1", "may hold only"),
        ("misses ** 10 ** 10 > 0", "can't be worked out"),
    ],
)
def test_a_condition_that_the_run_does_not_decide_is_void(condition, why):
    with pytest.raises(Void, match=why):
        holds(condition, READING)


def test_a_printed_value_cannot_pass_for_the_real_exit_status():
    with pytest.raises(Void, match="the cockpit's own name"):
        holds("exit == 0", Reading(1, 0, "exit=0\n", ""))
    assert holds("exit == 0", Reading(0, 0, "exit=0\n", ""))


def verdict(condition, *readings):
    void, verdicts, _ = judge({"H1": condition}, "", [Run(Reading(*one, "", "")) for one in readings])
    return void or verdicts[0].verdict


def test_a_condition_must_hold_in_every_run_but_one_about_time_in_most():
    assert verdict("exit == 0", (0, 1), (1, 1), (0, 1)) == "violated"
    assert verdict("seconds < 2", (0, 1), (0, 9), (0, 1)) == "matched"
    assert verdict("seconds < 2", (0, 9), (0, 9), (0, 1)) == "violated"
    assert "status 127" in verdict("exit == 0", (127, 1))
