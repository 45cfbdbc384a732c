"""The loop from a question to a tested answer.

Each step looks in the ledger for what is still to do, so a loop that is killed and started again goes on where it was.
"""

import logging
import time

from cockpit.agents.roster import Agent, Roster
from cockpit.errors import CockpitError, StoreAway
from cockpit.lab.files import LockBusy
from cockpit.protocol.artifact import Item
from cockpit.protocol.phrases import counted
from cockpit.threads.answers import budget, ending, merging, offered_tests, reproduction, stages, trials, wording
from cockpit.threads.answers.events import AskEnded, PatchTried, StageOpened
from cockpit.threads.answers.runner import Interrupted
from cockpit.threads.answers.standing import Standing
from cockpit.threads.answers.work import CannotGoOn, Work
from panes.errors import PaneError

_MOST_CHALLENGERS = 2


def run(work: Work) -> None:
    """Take an inquiry to its end and write its report. It returns early if it is told to stop."""
    try:
        if work.inquiry.running:
            ended = _outcome(work)
            with work.transaction():
                ending.record(work.lab, work.thread, ended)
            work.call_operator(work.thread, f"has ended: {ended.outcome.replace('_', ' ')}")
    except Interrupted:
        return
    ending.wrap_up(work.lab, work.thread)


def _outcome(work: Work) -> AskEnded:
    try:
        return _advance(work)
    except Interrupted:
        deadline = budget.deadline(work.inquiry)
        if deadline is None or time.time() < deadline:
            raise
        return _cut_short(work, budget.spent(work.inquiry.terms, turns=False))
    except (StoreAway, LockBusy):
        raise
    except CannotGoOn as error:
        return _cut_short(work, str(error))
    except (CockpitError, PaneError, OSError) as error:
        return AskEnded(outcome="stopped", reason=str(error))
    except Exception as error:
        logging.exception("%s met a fault", work.thread)
        return AskEnded(
            outcome="stopped", reason=f"It met a fault in the cockpit ({error!r:.200}). See {work.lab.supervisor_log}."
        )


def _advance(work: Work) -> AskEnded:
    reproduction.run_given(work)
    if work.inquiry.terms.check and work.inquiry.check is None:
        return _not_reproduced(work)
    while True:
        if work.inquiry.open_stage:
            stages.finish(work)
        if work.inquiry.stages:
            _evaluate(work)
        cures = work.standing.cures()
        step = _after_cure(work, *cures[0]) if len(cures) == 1 else _without_cure(work)
        if isinstance(step, AskEnded):
            return step
        if (left := budget.turns_left(work.lab, work.thread)) < 1:
            raise CannotGoOn(budget.spent(work.inquiry.terms, turns=True))
        step.agents = step.agents[: int(min(left, len(step.agents)))]
        stages.begin(work, step)


def _evaluate(work: Work) -> None:
    """Run and judge all that the agents have offered, and whatever arrives meanwhile."""
    seen = -1
    while seen != (seen := max(work.standing.state.steps, default=0)):
        merging.merge_twins(work)
        reproduction.run_proposed_guard(work)
        offered_tests.run_due(work, of_cures=False)
        trials.try_patches(work)
        while reproduction.run_proposed_check(work):
            trials.try_patches(work)
        merging.lead_with_cures(work)
        offered_tests.run_due(work, of_cures=True)


def _after_cure(work: Work, item: Item, cure: PatchTried) -> StageOpened | AskEnded:
    """Return the challenge that the one cure still needs, or the outcome that it has earned."""
    standing = work.standing
    challenges, able = standing.challenges(item, cure), stages.able(work)
    answered = [one for one in challenges if one.answered]
    opened = StageOpened(
        round=0, stage="challenge", agents=[], hypothesis=item.id, subject=standing.subject(item, cure)
    )
    if not answered:
        asked = [one for one in challenges if one.seq > work.inquiry.begun_seq]
        silent = {name: why for one in asked for name, why in one.passed_over.items()}
        choices = _challengers(
            work, item, cure, [one for one in able if all(one.name not in s.opened.agents for s in asked)]
        )
        if not choices or len(asked) >= _MOST_CHALLENGERS:
            why = (
                "; ".join(f"{name} {reason}" for name, reason in silent.items()) or "there was no other agent to do it"
            )
            return AskEnded(
                outcome="supported",
                hypothesis=item.id,
                reason=f"Its patch cures the problem, but it was not challenged: {why}.",
            )
        if (
            sum(one.opened.stage == "challenge" for one in work.inquiry.stages_since_begun())
            > 2 * work.inquiry.terms.rounds
        ):
            return AskEnded(outcome="unresolved", reason="Each answer gave way to another under challenge.")
        opened.agents, opened.fresh = [choices[0][0].name], choices[0][1]
        return opened
    challenger = answered[-1].opened.agents[0]
    is_void = any(test.added.round == answered[-1].opened.round for test, _ in standing.undecided_tests())
    if (
        is_void
        and len(answered) == 1
        and challenges[-1] is answered[-1]
        and any(one.name == challenger for one in able)
    ):
        opened.agents = [challenger]
        return opened
    if not work.inquiry.check_is_accepted:
        reason = (
            "Its patch cures the problem and it survived a challenge, but the check is an agent's, "
            "which you have not accepted."
        )
        return AskEnded(outcome="supported", hypothesis=item.id, reason=reason)
    return AskEnded(
        outcome="confirmed", hypothesis=item.id, reason="Its patch cures the problem, and it survived a challenge."
    )


def _challengers(work: Work, item: Item, cure: PatchTried, able: list[Agent]) -> list[tuple[Agent, bool]]:
    """Return who could challenge, the most independent first, each with whether it needs a new conversation."""
    credited, specs = work.standing.authors(item), work.lab.ledger.fold(Roster).specs
    own = {item.added.author, cure.author, *(credited if item.strings("joins") else ())}
    vendors = {_vendor(Agent(specs[name])) for name in own if name in specs}
    choices = [(one, _vendor(one) in vendors) for one in able if one.spec.pane or one.name not in own]

    def rank(choice: tuple[Agent, bool]) -> tuple[bool, ...]:
        agent, is_same_vendor = choice
        return (
            is_same_vendor,
            agent.name in own,
            agent.name in credited,
            agent.roles[work.thread] != "adversarial_critic",
        )

    return sorted(choices, key=rank)


def _vendor(agent: Agent) -> str:
    """Return what tells one CLI from another. Nothing is known of an external agent, so each counts as its own."""
    spec = agent.spec
    if not spec.pane:
        return f"external {spec.name}"
    return " ".join(spec.command[:1]) if spec.profile == "generic" else spec.profile.removesuffix("-hooks")


def _without_cure(work: Work) -> StageOpened | AskEnded:
    """Return the next round, or the outcome if another round would bring nothing."""
    standing, terms = work.standing, work.inquiry.terms
    supported, able = standing.supported(), stages.able(work)
    if supported and not (work.inquiry.check or standing.offers(supported)):
        return _supported(supported)
    done = [one for one in work.inquiry.stages_since_begun() if one.opened.stage != "challenge"]
    if done and len(done) >= terms.rounds:
        return _at_the_end(work, f"It reached the limit of {counted(terms.rounds, 'round')}.")
    if done and _brought_nothing(standing, done[-1].opened.round) and len(done[-1].opened.agents) >= len(able):
        return _at_the_end(work, "The agents had nothing more to add.")
    if not able:
        raise CannotGoOn("No agent can go on. `cockpit agent list` shows how each stands.")
    names = [agent.name for agent in able]
    if len(standing.cures()) > 1 and all(len(one.opened.agents) > 1 for one in done):
        # Most often they are twins, which one agent can say.
        names = [max(able, key=lambda agent: agent.roles[work.thread] == "test_designer").name]
    return StageOpened(round=0, stage="design" if done and standing.living() else "hypothesise", agents=names)


def _brought_nothing(standing: Standing, round_number: int) -> bool:
    return not any(step.stamp.round >= round_number and not step.seed for step in standing.state.steps.values())


def _at_the_end(work: Work, why: str) -> AskEnded:
    standing, inquiry = work.standing, work.inquiry
    if supported := standing.supported():
        return _supported(supported)
    if inquiry.check is None and any(not one.void for one in inquiry.checks):
        return _not_reproduced(work)
    if cures := standing.cures():
        why += (
            f" The patches of {wording.listed([item.id for item, _ in cures])} each cure the problem, "
            "and no test told them apart."
        )
    return AskEnded(outcome="unresolved", reason=why)


def _cut_short(work: Work, why: str) -> AskEnded:
    """Return `stopped`, unless what has been judged so far supports an answer and nothing waits to be judged."""
    standing, stages_so_far = work.standing, work.inquiry.stages
    supported = standing.supported()
    if supported and not standing.offers(supported) and stages_so_far and not standing.open_tests():
        return _supported(supported)
    return AskEnded(outcome="stopped", reason=why)


def _supported(item: Item) -> AskEnded:
    reason = "It survived a test that could have killed it, and no rival is left. No patch was tested."
    return AskEnded(outcome="supported", hypothesis=item.id, reason=reason)


def _not_reproduced(work: Work) -> AskEnded:
    runs = sum(one.runs for one in work.inquiry.checks)
    return AskEnded(outcome="not_reproduced", reason=f"The check never failed, in {counted(runs, 'run')}.")
