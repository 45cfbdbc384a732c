"""What the scripted agents say to `cockpit ask`. They only propose: the cockpit's runs decide who is right."""

import re

from cockpit.demo.script import INPUT, ORDER, RACE, fence

_DIFF = "--- a/total.py\n+++ b/total.py\n@@\n-{}\n+{}\n"
_COUNT = "python3 -S repeat.py {} | sed -n 's/^distinct totals: \\([0-9]*\\).*/distinct=\\1/p'"


def is_for(prompt: str) -> bool:
    return "The cockpit, a program, runs every test" in prompt


def reply(name: str, prompt: str) -> str:
    if challenged := re.search(r"keyed by (H\d+)", prompt):
        return _challenge(challenged[1])
    if "This round is blind" in prompt:
        return {"BlueLake": _race, "RedForest": _order}.get(name.partition("-")[0], _input)()
    return "I am scripted, and my script has no answer to that.\nNO DELTAS"


def _race() -> str:
    pool = "    with ThreadPoolExecutor({}) as pool:"
    return "Four workers and a sum that wanders: that smells of a race. One worker should end it.\n" + fence(
        "ADD",
        "hypothesis_slate",
        name=RACE,
        claim="Workers in the pool interfere with each other's additions.",
        mechanism="Two threads update the sum at once.",
        anchors=["total.py:14"],
        patch=_DIFF.format(pool.format("workers"), pool.format(1)),
    )


def _order() -> str:
    hypothesis = fence(
        "ADD",
        "hypothesis_slate",
        id="H-order",
        name=ORDER,
        claim="The amounts are added in a new order on each run, and floats round differently in each order.",
        mechanism="total() goes through a set of invoice numbers, whose order follows Python's random hash seed.",
        anchors=["total.py:12"],
        patch=_DIFF.format("    unique = set(amounts)", "    unique = sorted(amounts)"),
    )
    test = fence(
        "ADD",
        "discriminative_tests",
        name="Fixed hash seed",
        command=f"PYTHONHASHSEED=0 {_COUNT.format(4)}",
        checks={"H-order": "distinct == 1"},
        control="distinct > 0",
    )
    return (
        "Only the last digits differ, which is rounding and no lost update. "
        f"So the order must vary.\n{hypothesis}{test}"
    )


def _input() -> str:
    hypothesis = fence(
        "ADD",
        "hypothesis_slate",
        id="H-input",
        name=INPUT,
        claim="The code is innocent: each run rewrites invoices.csv.",
        mechanism="Other input gives another total.",
        anchors=["total.py:10"],
        third_alternative=True,
    )
    test = fence(
        "ADD",
        "discriminative_tests",
        name="The file's checksum",
        command="echo before=$(cksum < invoices.csv); python3 -S total.py 4; echo after=$(cksum < invoices.csv)",
        checks={"H-input": "before != after"},
        control="exit == 0",
    )
    return f"Everyone will blame the code. What if the input moves?\n{hypothesis}{test}"


def _challenge(hypothesis: str) -> str:
    return "The check uses four workers only. If the patch merely hides a race, sixteen will bring it back.\n" + fence(
        "ADD",
        "discriminative_tests",
        name="Sixteen workers",
        command=_COUNT.format(16),
        checks={hypothesis: "distinct == 1"},
        patch=hypothesis,
        about="patch",
    )
