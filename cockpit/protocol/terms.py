"""What the fields and statuses mean, for a prompt to define those that it names."""

import re

FIELDS = {
    "command": "a shell command, which the operator runs in the project's folder",
    "checks": (
        "{hypothesis id: a condition that must hold if it is true}. A condition is an expression such as "
        "`misses > 1000 and exit == 0`, over `exit`, `seconds`, `stdout`, `stderr` and every `name=value` that the "
        "command prints on a line of its own. A hypothesis whose condition fails is killed"
    ),
    "control": "a condition that must hold, or the run is void and kills nothing",
    "score": "{likelihood_ratio, cost, speed, ambiguity}, each from 0 (worst) to 3 (decisive, cheap, quick, clear)",
    "procedure": "what to do, in words",
    "expected_outcomes": "{hypothesis id: the result that it predicts}",
    "discriminates": 'the hypotheses that a test tells apart, as in "H1 vs H2"',
    "potency_check": "how to know that the test worked",
    "feasibility": "what it takes to run",
    "claim": "one sentence that could be false",
    "mechanism": "how it would work",
    "patch": "a unified diff that would cure the problem",
    "anchors": "a list of sources: `path:line`, a commit, one that you were given, or `[inference] from` a test",
    "third_alternative": "true if a hypothesis holds that the obvious rivals are all wrong",
    "same_as": "the id of the hypothesis that says the same and stays",
    "differs": "why the result that killed a similar hypothesis does not refute this one",
    "state": "where a hypothesis stands",
    "status": "where any other item stands",
    "reason": "what refuted it, with the test's id",
    "response": "your answer to a critique",
    "target": 'the id that a critique attacks, or "framing"',
    "attack": "what is wrong",
    "evidence": "what would bear a critique out",
    "current_status": "where a critique stands, in words",
    "real_third_alternative": "true if a critique gives a proposed_alternative",
    "proposed_alternative": "what to believe instead",
    "context": "what is already known",
    "why_it_matters": "what hangs on the answer",
    "condition": "in a prediction, something to try or observe",
    "predictions": "{hypothesis id: what would be seen}",
    "statement": "what is assumed",
    "load": "what falls if an assumption is false",
    "affects": "the ids that rest on an assumption",
    "scale_check": "true if an assumption checks magnitudes",
    "calculation": "the arithmetic, with units",
    "observation": "what was seen that does not fit",
    "conflicts_with": "the ids that an anomaly contradicts",
    "resolution_plan": "how an anomaly was or will be explained",
    "replace": "true in an EDIT's payload replaces the maps and lists that it names, where it would add to them",
}
STATUSES = {
    "draft": "not yet put forward",
    "proposed": "put forward, and not refuted",
    "active": "still open",
    "under_attack": "a critique of it is unanswered",
    "assumption_undermined": "it rests on a falsified assumption",
    "refined": "replaced by a sharper hypothesis",
    "dormant": "set aside, not refuted",
    "killed": "refuted or withdrawn, for good",
    "validated": "accepted as the answer",
    "untested": "not yet run",
    "passed": "it ran; for a command, that means exit 0 and says nothing of any hypothesis",
    "failed": "its command exited with another status, which alone refutes nothing",
    "blocked": "it ran out of time",
    "error": "the test itself did not work",
    "unchecked": "nobody has checked it",
    "challenged": "in doubt",
    "verified": "checked, and true",
    "falsified": "checked, and false",
    "resolved": "explained",
    "deferred": "left for later",
    "paradigm_shifting": "it overturns the framing",
    "addressed": "answered",
    "dismissed": "shown to be wrong",
    "accepted": "agreed to be right",
}
_TERMS = FIELDS | STATUSES
_MARKED = re.compile(r"[`\"](\w+)[`\"]")
_WORD = re.compile(r"\w+")


def defined(marked: str, plain: str = "") -> str:
    """Return a list that defines each term in backticks or quotation marks in `marked`, and each one in `plain`."""
    named = {*_MARKED.findall(marked), *_WORD.findall(plain)}
    lines = [f"- `{term}`: {meaning}." for term, meaning in _TERMS.items() if term in named]
    return "\n".join(["Terms:", "", *lines]) if lines else ""
