"""An agent calls for the operator only when it really needs them."""

from cockpit.agents import queue
from cockpit.agents.prompts import Prompts
from cockpit.agents.roster import Roster
from cockpit.agents.sightings import Sighting
from cockpit.reflexes.calls import Calls
from cockpit.threads.attention import need_of
from cockpit.threads.state import Round


def test_text_in_the_box_is_a_need_only_once_a_prompt_is_held_for_it(lab, thread):
    def need():
        agent, conversation = lab.ledger.fold(Roster).get("BlueLake"), lab.ledger.fold(Prompts, thread).of("BlueLake")
        return need_of(agent, Sighting("idle", 0, draft=True), conversation, Round(), Calls())

    prompt = queue.enqueue(lab, thread, "BlueLake", "Go on.", "operator")
    assert need() is None
    queue.give_receipt(lab, thread, prompt, "held", "has half-typed text in its input box")
    assert need().kind == "draft"
