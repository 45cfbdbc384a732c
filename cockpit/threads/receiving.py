"""Enters one message: records it verbatim, reads it once, and sends its rejections back to their author."""

from dataclasses import dataclass
from functools import lru_cache

from cockpit.agents import queue
from cockpit.agents.prompts import ABOUT_MAIL, ASKS_FOR_DELTAS, Prompt, Prompts
from cockpit.agents.roster import Agent, Roster
from cockpit.lab.lab import Lab
from cockpit.lab.names import COCKPIT, OPERATOR, check_name
from cockpit.mail import attachments, channels, mailboxes, messages
from cockpit.mail.letters import Letter
from cockpit.mail.messages import Message, MessageSent
from cockpit.protocol import reading
from cockpit.protocol.deltas import Delta, Rejection
from cockpit.protocol.schema import HYPOTHESES
from cockpit.threads import compose, sending
from cockpit.threads.answers import budget
from cockpit.threads.directory import GENERAL_THREAD, Directory, session_names, state_of
from cockpit.threads.editing import interventions
from cockpit.threads.events import MessageRead, ThreadOpened
from cockpit.threads.mail import addressing, filing
from cockpit.threads.opening import open_thread
from cockpit.threads.roles import role_in_subject
from cockpit.threads.state import ThreadState

# The source of a message whose sender hears at once what became of its deltas.
BY_TOOL = "mcp"


@dataclass(frozen=True)
class Origin:
    """How a message came. Only a reply that was captured from a CLI has a turn of its own and answers a prompt."""

    source: str
    once: str | None = None
    turn: str = ""
    prompt: Prompt | None = None
    # The turn has more to say, or has had its say, so these words need hold no deltas.
    partial: bool = False


def receive(lab: Lab, sender: str, letter: Letter, origin: Origin) -> Message:
    """The message, its reading and any repair prompt are one transaction. A second try with one `once` adds nothing."""
    with lab.ledger.transaction():
        if origin.once and (earlier := lab.ledger.find(origin.once)):
            message = Message.of(earlier)
        else:
            message = _enter(lab, sender, letter, origin)
        lab.ledger.after_commit(lambda: filing.deliver(lab, message, message.inboxes))
    return message


def expect_deltas(lab: Lab, agent: Agent, message: Message, prompt: Prompt) -> None:
    """Send a partial reply back for repair, now that its turn has ended with no deltas and no more words."""
    _read(lab, state_of(lab, message.thread), agent, message, "", prompt)


def thread_for(lab: Lab, sender: str, named: str | None, roster: Roster | None = None) -> str:
    """The thread that mail goes to. It is opened if it is new."""
    directory, agent = lab.ledger.fold(Directory), (roster or lab.ledger.fold(Roster)).find(sender)
    own = [thread for thread in directory.threads if agent and thread in agent.roles]
    still_open = [thread for thread in own if not directory.threads[thread].closed]
    name = named or (still_open or directory.open() or own or list(directory.threads) or [GENERAL_THREAD])[-1]
    if found := directory.find(name):
        return found
    open_thread(lab, name, ThreadOpened(by_mail=True), check_name(sender, "a sender"))
    return name


def _enter(lab: Lab, sender: str, letter: Letter, origin: Origin) -> Message:
    roster = lab.ledger.fold(Roster)
    sender = addressing.spelled_on(roster, sender, "a sender")
    letter, parent = addressing.as_reply(lab, sender, letter)
    thread = thread_for(lab, sender, letter.thread, roster)
    state, agent = state_of(lab, thread), roster.find(sender)
    if agent and thread not in agent.roles and origin.source != "import":
        addressing.check_not_around_a_blind_round(lab, thread, sender)
    agent = agent if agent and thread in agent.roles else None
    files = list(letter.files)
    if letter.attachment_paths:
        files += attachments.read_within(lab, sender, addressing.home_of(lab, sender), letter.attachment_paths)
    to, cc, bcc = addressing.recipients(lab, roster, thread, sender, letter)
    sent = MessageSent(
        to=to,
        cc=cc,
        bcc=bcc,
        subject=" ".join(letter.subject.split()) or sending.subject_line(letter.body),
        body=letter.body,
        source=origin.source,
        ack_required=letter.ack_required or letter.ack_seconds is not None,
        importance=messages.check_importance(letter.importance),
        reply_to=letter.reply_to,
        topic=sending.subject_line(letter.topic),
        channel=letter.channel and channels.check_name(letter.channel),
        attachments=attachments.describe(files),
        written=letter.written,
        headers=letter.headers,
        turn=origin.turn or (_open_turn(lab, thread, sender) if agent and agent.spec.pane else ""),
        prompt=origin.prompt.id if origin.prompt else "",
        off_roster=agent is None and sender != OPERATOR,
        withheld=state.round.sealed and sender != OPERATOR,
    )
    message = messages.record(lab, thread, sender, sent, once=origin.once)
    attachments.record(lab, thread, sender, message.id, files)
    # An archive does not say what was acknowledged, so none of it can be called overdue.
    if sent.ack_required and origin.source != "import":
        mailboxes.request_acknowledgement(lab, message, letter.ack_seconds or lab.usable_settings.mail.ack_seconds)
    if parent and sender in parent.sent.recipients:
        mailboxes.record_acknowledged(lab, sender, parent.thread, parent.id)
    is_known = not sent.off_roster and sender in state.round.heard
    only_talks = is_known and origin.prompt is None and reading.is_plain_talk(letter.subject, letter.body)
    prompt = origin.prompt or _earlier_prompt(lab, state, parent)
    deltas = [] if only_talks else _read(lab, state, agent, message, letter.subject, prompt, partial=origin.partial)
    if agent and sent.source != "import" and not state.closed and lab.usable_settings.reflexes.verify != "off":
        from cockpit.threads.reflexes.verifying import hold_to_the_record

        hold_to_the_record(lab, state.id, agent, sent.body, deltas, message.id)
    return message


def _earlier_prompt(lab: Lab, state: ThreadState, parent: Message | None) -> Prompt | None:
    """Return the prompt of an inquiry's earlier round that mail replies to. Such mail is no answer to a challenge."""
    if not (state.asked and parent and parent.sender == COCKPIT):
        return None
    prompt = lab.ledger.fold(Prompts, state.id).all.get(parent.sent.prompt)
    return prompt if prompt and prompt.queued.round < state.round.number else None


def _read(
    lab: Lab,
    state: ThreadState,
    agent: Agent | None,
    message: Message,
    subject: str,
    prompt: Prompt | None,
    *,
    partial: bool = False,
) -> list[Delta]:
    sender, sent = message.sender, message.sent
    asked = prompt.queued if prompt and prompt.queued.purpose in ASKS_FOR_DELTAS else None
    # An answer to word of new mail belongs to the round that it was woken in, and never passes for a round.
    woken = prompt.queued if prompt and prompt.queued.purpose == ABOUT_MAIL else None
    by_turn = state.round.digests.get(sender, {})
    this_turn = by_turn.get(sent.turn, set()) if sent.turn else set()
    # An author who is mending one delta often sends the good ones again.
    mending = sender in state.round.trouble
    number = answering.round if (answering := asked or woken) else state.round.number
    setting = reading.Setting(
        state.artifact,
        state.ids,
        sender,
        number,
        expected=bool(asked and not this_turn and not partial) or reading.looks_like_attempt(subject, sent.body),
        applied=this_turn.union(*by_turn.values()) if mending else this_turn,
        examples=_examples(lab, state, message),
        sessions=session_names(state.id),
        hidden=state.hidden_from(sender),
        blind=state.round.sealed,
        shown=_shown(lab, state.id, sender, number),
    )
    # A member's deltas are meant, whatever subject it copied.
    only_shows = reading.holds_only_examples(subject) and not (agent and agent.roles[state.id])
    found = reading.Reading() if only_shows else reading.read_message(sent.body, setting)
    if state.closed and found.deltas:
        closed = Rejection(
            line=1, code="THREAD_CLOSED", message=f"{state.id} is closed", fix="Ask the operator to reopen it."
        )
        found = reading.Reading(rejections=[closed])
    if state.asked or any(one.payload.keys() & {"checks", "control"} for one in found.deltas):
        from cockpit.threads.answers import arrival

        arrival.admit(lab, state, sender, found)
    returnable = agent is not None and not state.closed and setting.round == state.round.number
    returnable = returnable and sent.source != "import" and budget.allows_a_turn(lab, state)
    returned = (
        returnable and bool(found.rejections) and state.round.returns.get(sender, 0) < lab.settings.rounds.repairs
    )
    read = MessageRead(
        message=message.id,
        parser=reading.PARSER_VERSION,
        round=setting.round,
        turn=sent.turn,
        deltas=found.deltas,
        repairs=found.repairs,
        rejections=found.rejections,
        passed=found.passed and not woken,
        examples=sorted(reading.digests_in(sent.body)) if only_shows else [],
        returned=returned,
        stranger=sent.off_roster,
        claimed_role=role_in_subject(subject) if sent.off_roster else None,
    )
    event = lab.ledger.append(read, actor=sender, thread=state.id) if state.learns_from(sender, read) else None
    if event and sender == OPERATOR and found.deltas:
        target = ", ".join(dict.fromkeys(delta.target for delta in found.deltas))
        why = next((delta.rationale for delta in found.deltas if delta.rationale), f"Sent in message {message.id}.")
        interventions.record(lab, state.id, sender, "delta_injection", why, target=target, event=event.seq)
    if mending and sender not in state_of(lab, state.id).round.trouble:
        _withdraw_repairs(lab, message)
    # A tool's caller has been told. In a pane, the prompt waits for the turn's end, in case that was overlooked.
    if agent and returned and (agent.spec.pane or sent.source != BY_TOOL):
        text = compose.repair(
            lab, state, sending.addressee(lab, agent, state.id), message.id, len(found.deltas), found.rejections
        )
        sending.prompt(lab, state.id, agent, text, COCKPIT, purpose="repair", round=setting.round)
    adds_hypothesis = any(one.operation == "ADD" and one.section == HYPOTHESES.name for one in found.deltas)
    # An inquiry's tests will judge it, and a warning would cost a turn.
    if agent and returnable and adds_hypothesis and not state.asking:
        from cockpit.threads.memory import warning

        warning.warn(lab, state.id, agent, found.deltas, setting.round)
    return found.deltas


def _shown(lab: Lab, thread: str, sender: str, round_number: int) -> int:
    """Return the event of the last prompt that showed the sender the artifact's ids, or 0."""
    sent = [one for one in lab.ledger.fold(Prompts, thread).of(sender).sent if one.queued.round <= round_number]
    return next((one.sources[0] for one in reversed(sent) if one.queued.purpose in ("kickoff", "round", "brief")), 0)


def _withdraw_repairs(lab: Lab, message: Message) -> None:
    for prompt in list(lab.ledger.fold(Prompts, message.thread).of(message.sender).queue):
        if prompt.waiting and prompt.queued.purpose == "repair":
            queue.give_receipt(lab, message.thread, prompt.id, "failed", f"not needed after message {message.id}")


def _examples(lab: Lab, state: ThreadState, message: Message) -> set[str]:
    if "section" not in (lower := message.sent.body.lower()) and "target" not in lower:
        return set()
    prompts = lab.ledger.fold(Prompts, message.thread).of(message.sender).sent
    standing = map(_digests_in, (compose.built_in("format"), state.opened.excerpt))
    return state.examples.union(*standing, *map(_examples_in, prompts))


def _examples_in(prompt: Prompt) -> tuple[str, ...]:
    if prompt.examples is None:
        prompt.examples = _digests_in(prompt.text)
    return prompt.examples


@lru_cache(maxsize=32)
def _digests_in(text: str) -> tuple[str, ...]:
    return tuple(reading.digests_in(text))


def _open_turn(lab: Lab, thread: str, sender: str) -> str:
    conversation = lab.ledger.fold(Prompts, thread).of(sender)
    return conversation.turn.turn if conversation.turn and conversation.turn_open else ""
