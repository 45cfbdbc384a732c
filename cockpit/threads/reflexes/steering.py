"""Steer: the model that an agent's next prompt should go to."""

from cockpit.agents import launch, supervision
from cockpit.agents.prompts import Prompt
from cockpit.agents.roster import Agent
from cockpit.agents.sightings import profile_of
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT, OPERATOR
from cockpit.mail import messages
from cockpit.mail.messages import MessageSent
from cockpit.reflexes.judge import Judgment, Question, judge_for
from cockpit.reflexes.sanitize.credentials import masked
from cockpit.reflexes.steer import difficulty
from cockpit.threads.reflexes.acting import Reflex

POLICY = "steer-1"
_QUESTION = "Could a much smaller model do this step as well as a large one? Say unsure unless that is plain."


def before_prompt(lab: Lab, agent: Agent, prompt: Prompt) -> bool:
    """Whether the agent was restarted on another model. Its prompt then waits for it."""
    settings, reflex = lab.settings.reflexes, Reflex(lab, "steer", POLICY, agent.name, prompt.thread)
    cheaper, primary = settings.cheaper_models.get(agent.spec.profile, ""), agent.spec.model
    if cheaper in ("", primary) or prompt.queued.raw or lab.ledger.find(once := f"steer:{prompt.id}"):
        return False
    (level, reason), judgment = _difficulty(lab, prompt)
    easy, obstacle = level == "easy", _obstacle(lab, agent)
    inputs = {"source": f"prompt {prompt.id}", "model": cheaper if easy else primary, "difficulty": level}
    reasons = [reason, *[f"it can only be recommended: {obstacle}"] * bool(easy and obstacle)]
    reflex.record("cheaper" if easy else "primary", reasons, inputs, applied=not obstacle, judgment=judgment, once=once)
    if easy and obstacle and reflex.active:
        _recommend(lab, agent, prompt, cheaper, reasons)
    return reflex.active and not obstacle and switch(lab, agent, cheaper if easy else "")


def switch(lab: Lab, agent: Agent, model: str) -> bool:
    """In its own conversation. No `model` is the primary. A CLI's own /model would change the user's default."""
    if agent.launched is None or agent.launched.model == model or not (resume := launch.can_resume(lab, agent)):
        return False
    with supervision.launching(lab, [agent.name]):
        launch.start(lab, agent, COCKPIT, resume=resume, model=model)
    return True


def _difficulty(lab: Lab, prompt: Prompt) -> tuple[difficulty.Difficulty, Judgment | None]:
    found, judge = difficulty.of(prompt.text, prompt.queued.purpose), judge_for(lab.root, lab.settings.reflexes)
    if judge is None or found.level != "unsure" or prompt.queued.purpose != "message":
        return found, None
    question = Question("steer", _QUESTION, ("easy", "hard", "unsure"), {"step": masked(prompt.text)}, POLICY)
    if question.cut:
        return found, None
    judgment = judge.ask(question)
    return difficulty.Difficulty("easy", "the judge finds it easy") if judgment.choice == "easy" else found, judgment


def _obstacle(lab: Lab, agent: Agent) -> str:
    flags = profile_of(lab, agent).launch
    if not lab.settings.reflexes.switch_models:
        return "switch_models is off"
    if not (flags.model_args and flags.resume_args):
        return "its profile can't resume a conversation on another model"
    if not agent.spec.model:
        return "it was added with no --model, so there is no primary to go back to"
    return "" if launch.can_resume(lab, agent) else "it has no conversation to resume yet"


def _recommend(lab: Lab, agent: Agent, prompt: Prompt, model: str, reasons: list[str]) -> None:
    subject = f"{model} would do for {agent.name}'s prompt {prompt.id}"
    body = f"{subject}: {'; '.join(reasons)}."
    sent = MessageSent(to=[OPERATOR], subject=subject, body=body, source="cockpit", importance="low")
    messages.put_in_inboxes(lab, messages.record(lab, prompt.thread, COCKPIT, sent), [OPERATOR])
