"""The reflexes that look at a prompt before it is typed: Steer, Select and Sanitize."""

from cockpit.agents.prompt_events import PromptEdited
from cockpit.agents.prompts import Prompt, Prompts
from cockpit.agents.roster import Roster
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT
from cockpit.lab.settings import Mode


def review(lab: Lab, thread: str, prompt_id: str, mode: Mode) -> str:
    """Run those that are in this mode. They may edit the prompt, or restart its agent. Returns its text."""
    prompt, reflexes = lab.ledger.fold(Prompts, thread).all[prompt_id], lab.settings.reflexes
    if (agent := lab.ledger.fold(Roster).find(prompt.queued.agent)) is None:
        return prompt.text
    text = before = prompt.text
    steers = reflexes.steer == mode and agent.spec.profile in reflexes.cheaper_models
    if steers or (mode == "active" and agent.launched and agent.launched.model):
        from cockpit.threads.reflexes import steering

        # An agent must not be left on the cheaper model by a change of settings.
        if not (steers and reflexes.switch_models) and mode == "active" and steering.switch(lab, agent, ""):
            return text
        if steers and steering.before_prompt(lab, agent, prompt):
            return text
    if reflexes.select == mode and not lab.ledger.find(f"select:{prompt.id}"):
        from cockpit.threads.reflexes import selecting

        text += selecting.for_prompt(lab, agent, prompt, may_judge=True)
    if reflexes.sanitize == mode:
        from cockpit.threads.reflexes import sanitizing

        text = sanitizing.for_prompt(lab, prompt, text)
    if text != before:
        _edit(lab, prompt, before, text)
    return text


def _edit(lab: Lab, prompt: Prompt, before: str, text: str) -> None:
    with lab.ledger.transaction():
        current = lab.ledger.fold(Prompts, prompt.thread).all[prompt.id]
        if current.waiting and current.text == before:
            edited = PromptEdited(id=prompt.id, text=text, typed=prompt.typed)
            lab.ledger.append(edited, actor=COCKPIT, thread=prompt.thread)
