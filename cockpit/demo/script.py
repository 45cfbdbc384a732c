"""What the scripted agents say. Each reads its prompt for its role, the ids in use and the experiment's result."""

import json
import re
import shlex
import sys
from dataclasses import dataclass, field
from typing import Any

RACE, ORDER, INPUT = "Race in the worker pool", "Order of float addition", "The input changes"
_SEVERAL, _ONE = "several totals", "one total"


def fence(operation: str, section: str, target_id: str | None = None, /, **payload: Any) -> str:
    delta = {
        "operation": operation,
        "section": section,
        **({"target_id": target_id} if target_id else {}),
        "payload": payload,
    }
    return f"```delta\n{json.dumps(delta, ensure_ascii=False)}\n```\n"


@dataclass
class Script:
    name: str
    role: str = ""
    # From the artifact in a round's prompt: ids by name.
    ids: dict[str, str] = field(default_factory=dict)
    source: str = "inference"

    def reply(self, prompt: str) -> str:
        if found := re.search(r"You are the (hypothesis generator|test designer|adversarial critic)", prompt):
            self.role = found[1]
        if found := re.search(r"\bEV-\d+#E\d+(?=\*\*| —)", prompt):
            self.source = found[0]
        if "### " in prompt:
            self.ids = {
                name: item for item, name in re.findall(r"^### ([HT]\d+): (.+?)(?: \(.*)?$", prompt, re.MULTILINE)
            }
        if found := re.search(r"^(T\d+) was run.*distinct totals: (\d+)", prompt, re.DOTALL | re.MULTILINE):
            return self._judge(found[1], int(found[2]))
        if "was not merged in full" in prompt:
            return "Here it is again, in the right section.\n" + _framing("adversarial_critique")
        if re.search(r"^Round 2 of", prompt, re.MULTILINE) and {RACE, ORDER, INPUT} <= self.ids.keys():
            return {"hypothesis generator": self._predict, "test designer": self._design}.get(self.role, self._attack)()
        if "# How to answer" in prompt and "# The artifact so far" not in prompt:
            return {"hypothesis generator": self._propose, "test designer": self._assume}.get(self.role, self._doubt)()
        return "I am scripted, and my script has no answer to that.\nNO DELTAS"

    def _propose(self) -> str:
        def rival(name: str, claim: str, mechanism: str, **more: Any) -> str:
            return fence(
                "ADD", "hypothesis_slate", name=name, claim=claim, mechanism=mechanism, anchors=[self.source], **more
            )

        why = "A total that wanders can't be reconciled or tested."
        return (
            "The same file gives different totals, so something that is not in the file must vary. Three rivals:\n"
            + fence("EDIT", "research_thread", "RT", why_it_matters=why, anchors=[self.source])
            + rival(RACE, "Workers interfere with each other's additions.", "Two threads update the sum at once.")
            + rival(
                ORDER,
                "The amounts are added in a new order on each run.",
                "A set's order follows the hash seed, and floats round.",
            )
            + rival(
                INPUT,
                "The code is innocent: the file differs between runs.",
                "Something rewrites invoices.csv.",
                third_alternative=True,
            )
        )

    def _assume(self) -> str:
        def assumption(name: str, statement: str, load: str, test: str) -> str:
            return fence(
                "ADD", "assumption_ledger", name=name, statement=statement, load=load, test=test, status="unchecked"
            )

        enough = assumption(
            "Twelve runs are enough",
            "The fault shows within twelve runs.",
            "A steady total would mean nothing.",
            "Run the unchanged program twelve times.",
        )
        fresh = assumption(
            "Runs are independent",
            "No run leaves state for the next.",
            "Counting totals would mislead.",
            "Look for files that a run writes.",
        )
        # A near miss, of the kind that models write: another fence, and a trailing comma.
        return (
            "I can't see the hypotheses yet. Any test will rest on these:\n"
            + enough
            + fresh.replace("```delta", "```json").replace("}}", "},}")
        )

    def _doubt(self) -> str:
        scale = fence(
            "ADD",
            "assumption_ledger",
            name="Scale check",
            statement="The spread is small enough to be rounding.",
            load="A lost update would move the total by a whole invoice.",
            test="Compare the spread with the smallest amount.",
            status="unchecked",
            scale_check=True,
            calculation="2,000 terms × 1.1e-16 × 1e7 ≈ 2e-6 at most; the smallest invoice is above 1.",
        )
        # The wrong section, so that the demo shows a rejection going back to its author.
        return "First the arithmetic, then the framing.\n" + scale + _framing("objections")

    def _outcomes(self, race: str, order: str, changed: str) -> dict[str, str]:
        return {self.ids[RACE]: race, self.ids[ORDER]: order, self.ids[INPUT]: changed}

    def _predict(self) -> str:
        rows = {
            "One worker": self._outcomes(_ONE, _SEVERAL, _SEVERAL),
            "A fixed hash seed": self._outcomes(_SEVERAL, _ONE, _SEVERAL),
            "The file's checksum": self._outcomes("steady", "steady", "varies"),
        }
        return "Here is where they part ways.\n" + "".join(
            fence("ADD", "predictions_table", condition=condition, predictions=outcomes)
            for condition, outcomes in rows.items()
        )

    def _design(self) -> str:
        def test(name: str, procedure: str, command: str, outcomes: dict[str, str]) -> str:
            return fence(
                "ADD",
                "discriminative_tests",
                name=name,
                procedure=procedure,
                command=command.format(python=shlex.quote(sys.executable)),
                discriminates=f"{self.ids[RACE]} vs {self.ids[ORDER]}",
                expected_outcomes=outcomes,
                potency_check="Unchanged, the same twelve runs give several totals.",
                feasibility="About a second.",
                score={"likelihood_ratio": 3, "cost": 3, "speed": 3, "ambiguity": 3},
            )

        rivals = list(self.ids.values())[:2]
        return (
            "Take away one suspect at a time. One worker can't race with itself.\n"
            + test(
                "One worker",
                "Count the totals of twelve runs with one worker.",
                "PYTHONHASHSEED=random {python} repeat.py 1",
                self._outcomes(_ONE, _SEVERAL, _SEVERAL),
            )
            + test(
                "Fixed hash seed",
                "Count the totals of twelve runs with one seed.",
                "PYTHONHASHSEED=0 {python} repeat.py 4",
                self._outcomes(_SEVERAL, _ONE, _SEVERAL),
            )
            + "".join(fence("EDIT", "assumption_ledger", item, affects=rivals) for item in ("A1", "A2", "A3"))
        )

    def _attack(self) -> str:
        attack = fence(
            "ADD",
            "adversarial_critique",
            name="Too small for a race",
            target=self.ids[RACE],
            attack="A lost update would cost a whole invoice, not the last digits.",
            evidence="A spread far below the smallest amount.",
            current_status="open",
        )
        return "The race is the obvious suspect, and it is the wrong size.\n" + attack

    def _judge(self, test: str, distinct: int) -> str:
        """Kill what the result contradicts. The two tests are the ones in the table of predictions."""
        row = "One worker" if test == "T1" else "A fixed hash seed"
        seen = _ONE if distinct == 1 else _SEVERAL
        if self.role != "adversarial critic" or not self.ids:
            return f"Noted: {seen}."
        expected = self._outcomes(*((_ONE, _SEVERAL, _SEVERAL) if test == "T1" else (_SEVERAL, _ONE, _SEVERAL)))
        rivals = {self.ids[RACE], self.ids[ORDER]}
        reason = f"{row}: it predicts {{}}, and {test} counted {distinct} in twelve runs."
        kills = [
            fence("KILL", "hypothesis_slate", item, reason=reason.format(text))
            for item, text in expected.items()
            if item in rivals and text != seen
        ]
        return f"{test} gave {seen}. That excludes one of the two.\n" + "".join(kills)


def _framing(section: str) -> str:
    return fence(
        "ADD",
        section,
        name="Wrong type",
        target="framing",
        attack="Asking why it varies hides the real fault: money is kept in floats.",
        evidence="With Decimal, no order of addition would change the total.",
        current_status="open",
        real_third_alternative=True,
        proposed_alternative="Add in Decimal, and the question goes away.",
    )
