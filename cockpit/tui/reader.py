"""Makes snapshots, off the UI's thread."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from cockpit.agents.approvals import Approval
from cockpit.agents.prompts import Prompts
from cockpit.agents.roster import Roster
from cockpit.errors import CockpitError
from cockpit.instruments import trials
from cockpit.lab.corpus.catalogue import Catalogue
from cockpit.lab.lab import Lab
from cockpit.lab.names import OPERATOR
from cockpit.mail.mailboxes import Acknowledgements
from cockpit.protocol.lint import Report
from cockpit.protocol.phrases import spoken
from cockpit.protocol.schema import HYPOTHESES, TESTS
from cockpit.threads import review, sending
from cockpit.threads.directory import Directory, state_of
from cockpit.threads.editing import comments
from cockpit.threads.findings import evidence, predictions
from cockpit.threads.state import ThreadState
from cockpit.threads.status import AgentStatus, ThreadStatus, agent_statuses, thread_status
from cockpit.tui import pages
from cockpit.tui.page import Page, Ref
from cockpit.tui.pages.context import Context, prose
from cockpit.tui.pages.people import state_spans
from cockpit.tui.snapshot import AgentView, Receipts, Snapshot
from cockpit.tui.text import Spans, spans
from panes.errors import PaneError


class Reader:
    """Keeps what it has worked out, so that a reading with nothing new is cheap."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self._lint: tuple[object, Report] | None = None
        self._pages: dict[Ref, tuple[object, Page]] = {}
        self._kept: dict[tuple[str, int, Ref], dict[str, Any]] = {}
        self._receipts: tuple[object, Receipts] = (None, ())
        self._next_test: tuple[object, Spans] | None = None
        # The last reading left something for the next.
        self.unfinished = False

    def read(self, thread: str, wanted: Collection[Ref]) -> Snapshot:
        lab, head = self.lab, self.lab.ledger.head()
        folds = (
            state_of(lab, thread),
            evidence.pack(lab, thread),
            predictions.locks(lab, thread),
            lab.ledger.fold(Catalogue),
        )
        lint_key = (thread, review.kills_elsewhere(lab, folds[0]), lab.settings.lint, *(fold.seen for fold in folds))
        lint_key += (redaction := lab.ledger.last_redaction(),)
        status = thread_status(lab, thread, self._lint[1] if self._lint and self._lint[0] == lint_key else None)
        self._lint = lint_key, status.lint
        others = [a for other in self._other_threads(thread) for a in agent_statuses(lab, other) if a.need]
        inquiry, is_by_hand = (
            status.inquiry or {},
            not status.state.asking and status.state.inquiry_round != status.state.round.number,
        )
        self._kept = {(key := (thread, redaction, ref)): self._kept.get(key, {}) for ref in wanted}
        self._pages = {
            ref: self._page(Context(lab, status, kept), ref, (head, lint_key, status.notices))
            for (_, _, ref), kept in self._kept.items()
        }
        return Snapshot(
            thread,
            status.state.opened.question,
            _progress(status),
            status.state.round.number,
            tuple(map(_view, status.agents)),
            tuple(map(_view, others)),
            self._approvals([agent for agent in (*status.agents, *others) if agent.need]),
            self._last_receipts(thread),
            tuple(status.notices),
            is_by_hand
            and status.phase == "awaiting_compilation"
            and status.state.policy.max_rounds is None
            and not status.debate,
            status.state.closed,
            len(comments.on(lab, thread).unsent()),
            self._next_test_line(status.state, (thread, head)),
            frozenset(number for number, name in lab.ledger.fold(Acknowledgements).owed if name == OPERATOR),
            status.debate,
            status.state.asked,
            "" if is_by_hand else inquiry.get("outcome") or "",
            inquiry.get("line") or "",
            _acceptable(lab, status.state),
            {ref: page for ref, (_, page) in self._pages.items()},
        )

    def _approvals(self, needy: list[AgentStatus]) -> tuple[Approval, ...]:
        if not needy:
            return ()
        from cockpit.threads.team import answering

        return tuple(
            answering.pending(self.lab, [one.agent for one in needy], {one.name: one.sighting for one in needy})
        )

    def _other_threads(self, thread: str) -> list[str]:
        running = {
            agent.thread
            for agent in self.lab.ledger.fold(Roster).agents.values()
            if agent.spec.pane and not agent.stopped
        }
        return [other for other in self.lab.ledger.fold(Directory).open() if other != thread and other in running]

    def _page(self, context: Context, ref: Ref, version: object) -> tuple[object, Page]:
        key = context.thread if ref.kind in pages.TAKEN_ONCE else version
        if ref.kind in pages.MERGING:
            key = context.thread, context.state.seen, self.lab.ledger.last_redaction()
        if ref.kind not in pages.LIVE and ref in self._pages and self._pages[ref][0] == key:
            return self._pages[ref]
        try:
            return key, pages.build(context, ref)
        except (CockpitError, PaneError) as error:
            return key, Page(
                spans((ref.kind.capitalize(), "bold"), f" {ref.arg}"), list(prose(str(error), look="warn"))
            )

    def _next_test_line(self, state: ThreadState, version: object) -> Spans:
        """The first reading only keeps its row, so that the first frame does not wait for the instruments."""
        wanted = not (state.closed or state.asking) and any(map(trials.is_open, state.artifact.live(TESTS)))
        self.unfinished = wanted and self._next_test is None
        if self.unfinished or not wanted:
            self._next_test = None, spans(("Next best test", "muted")) if wanted else ()
        elif self._next_test is None or self._next_test[0] != version:
            from cockpit.tui.pages.next_test import line

            self._next_test = version, line(self.lab, state)
        return self._next_test[1]

    def _last_receipts(self, thread: str) -> Receipts:
        if self._receipts[0] != (key := (thread, self.lab.ledger.fold(Prompts, thread).seen)):
            latest = [prompt for sent in sending.history(self.lab, thread)[-1:] for prompt in sent.prompts]
            self._receipts = key, tuple((prompt.queued.agent, prompt.status) for prompt in latest)
        return self._receipts[1]


def _progress(status: ThreadStatus) -> str:
    state, (answered, asked) = status.state, status.answers
    if status.inquiry and state.inquiry_round == state.round.number:
        return spoken(status.inquiry["outcome"] or "")
    phase = spoken(status.phase)
    if state.asking:
        phase = "testing" if answered == asked else "answering"
    return ("blind · " if state.round.sealed else "") + phase + (f" {answered}/{asked}" if asked else "")


def _acceptable(lab: Lab, state: ThreadState) -> str:
    """Return what the operator could accept. There is nothing until an inquiry has ended or a hypothesis has died."""
    if (
        state.closed
        or state.asking
        or not (state.asked or any(one.killed for one in state.artifact.section(HYPOTHESES)))
    ):
        return ""
    from cockpit.threads.answers import answer
    from cockpit.threads.answers.standing import Standing

    return answer.acceptable(Standing(lab, state.id))


def _view(status: AgentStatus) -> AgentView:
    view = AgentView.of(status.agent, status.thread, state_spans(status), status.responded, status.need)
    return replace(view, host=status.host, remote=status.remote) if status.host else view
