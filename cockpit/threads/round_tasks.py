"""What a round asks of each agent, given where the artifact stands."""

from cockpit.protocol.artifact import Artifact
from cockpit.protocol.lifecycle import is_merged, state_of
from cockpit.protocol.lint import Violation
from cockpit.protocol.outline import open_critiques
from cockpit.protocol.schema import HYPOTHESES, TESTS
from cockpit.protocol.status import is_solved
from cockpit.threads.answers import twins
from cockpit.threads.roles import ROLES
from cockpit.threads.state import ThreadState

GENERATOR, DESIGNER, CRITIC = ROLES
_MOST_NAMED = 10
# Who hears of a finding that is about a section and not about one author's item, by the second letter of its rule.
_OWNERS = {"R": GENERATOR, "H": GENERATOR, "P": GENERATOR, "T": DESIGNER, "A": CRITIC, "X": CRITIC, "C": CRITIC}

_PROPOSE = "No hypothesis is live. ADD one that fits all that is known, with its `claim`, `mechanism` and `anchors`."
_DESIGN = (
    "Unless a test already does so, ADD one to discriminative_tests that tells the live hypotheses apart. Give it a "
    "`command`, `checks`, a `control` and a `score`; or, if no program can run it, a `procedure`, `expected_outcomes` "
    "and a `potency_check`. Once a test has run, ADD a new one and leave its predictions as they are."
)
_JUDGE = "KILL a hypothesis that a result has refuted, with a `reason`. Leave validating the answer to the operator."
_SHARPEN = "ADD a hypothesis only if those above can't explain what is known. If you know the cure, EDIT in a `patch`."
_ATTACK = "Attack the strongest live hypothesis: ADD a critique with a `target`, an `attack` and its `evidence`."
_CHALLENGE = (
    "The thread has an answer. If you can show that it is wrong or incomplete, ADD a test with a `command`, `checks` "
    "and a `control`. If you know the cure, EDIT the hypothesis to give its `patch`."
)
_ANSWER = 'Answer {}: EDIT the critique to give a `response`, and the `status` "addressed", "dismissed" or "accepted".'
_TWINS = (
    "These may be one hypothesis in two wordings: {}. If so, EDIT the later one to set `same_as`, with the `state` "
    '"dormant". If not, say what would tell them apart.'
)


def tasks(state: ThreadState, name: str, role: str | None) -> list[str]:
    """Return what is asked of an agent, the most pressing first."""
    artifact = state.artifact
    if all(map(is_merged, artifact.live(HYPOTHESES))):
        return [_PROPOSE]
    if is_solved(artifact):
        asked = [_CHALLENGE]
    else:
        has_result = any(state_of(test) in ("passed", "failed") for test in artifact.live(TESTS))
        by_role = {GENERATOR: [_SHARPEN], DESIGNER: [_DESIGN], CRITIC: [_ATTACK]}
        own = None if state.opened.unified else by_role.get(role or "")
        asked = [*([_JUDGE] if has_result else []), *(own or [_DESIGN, _ATTACK])]
    if critiques := _critiques_for(artifact, name, answers_the_rest=state.opened.unified or role == GENERATOR):
        asked.append(_ANSWER.format(", ".join(critiques[:_MOST_NAMED])))
    return asked


def likely_twins(state: ThreadState) -> str:
    """Return a paragraph about hypotheses by different authors that may be the same, or nothing."""
    pairs = twins.find(state.artifact, state.opened.question)[:_MOST_NAMED]
    return _TWINS.format("; ".join(f"{one.id} and {other.id}" for one, other in pairs)) if pairs else ""


def concerns(finding: Violation, state: ThreadState, name: str, role: str | None) -> bool:
    """Say whether a lint finding is this agent's to mend."""
    if finding.id[1] == "M" or finding.id in ("IP-P03", "IH-K02", "WS-001"):
        return False
    item = state.artifact.items.get(finding.item or "")
    if finding.id == "WH-005":
        return state.opened.unified or role == DESIGNER
    if item and item.id != "RT" and item.added.message is not None:
        return name in (item.added.author, *(stamp.author for stamp in item.sources.values()))
    return state.opened.unified or role == _OWNERS.get(finding.id[1])


def _critiques_for(artifact: Artifact, name: str, *, answers_the_rest: bool) -> list[str]:
    """Return others' open critiques of this agent's items; for one who answers the rest, of nobody's items too."""
    found = []
    for critique in open_critiques(artifact):
        target = artifact.items.get(critique.text("target"))
        author = target.added.author if target and target.added.message is not None else None
        # Nobody else would answer what an author holds against its own item.
        is_unowned = author in (None, critique.added.author)
        if critique.added.author != name and (author == name or (is_unowned and answers_the_rest)):
            found.append(critique.id)
    return found
