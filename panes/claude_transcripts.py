"""Follows Claude Code's transcript, in which one prompt's turn may pause for background tasks and then go on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from panes.framing import prompt_ids
from panes.resets import reset_time
from panes.signals import TASK_NOTICE, Signal
from panes.transcripts import INTERRUPTED, Transcript, oversized, table, text_of, time_of

_TASK_ID = re.compile(r"<task-id>([^<]+)</task-id>")
# What the operator's own commands leave in the transcript. They bring no turn.
_LOCAL = ("<command-", "<local-command-", "<bash-")
# On a subscription, Claude goes on by itself a minute or so after the reset. It must get to do that first.
_OWN_RETRY_SECONDS = 180
_TASKS_KEPT = 100


@dataclass
class ClaudeTranscript(Transcript):
    # By id: the turn that started each background task which is still running.
    tasks: dict[str, str] = field(default_factory=dict)

    def _take(self, record: dict[str, Any]) -> Iterator[Signal]:
        if record.get("isSidechain") or str(record.get("entrypoint")).startswith("sdk"):
            return
        self.session_id = text_of(record.get("sessionId")) or self.session_id
        kind, subtype = record.get("type"), record.get("subtype")
        if kind == "user":
            yield from self._take_input(record)
        elif kind == "assistant" and record.get("isApiErrorMessage"):
            yield self._end(time_of(record), "failed", text=self._words(record), reset=self._reset(record))
        elif kind == "assistant" or oversized(record, "assistant"):
            # Claude makes some messages up itself, such as one to close a conversation that it resumes.
            if (message := table(record.get("message"))).get("model") != "<synthetic>":
                self._say(text_of(record.get("uuid")), record, may_be_last=message.get("stop_reason") == "end_turn")
        elif kind == "attachment" and (queued := table(record.get("attachment"))).get("type") == "queued_command":
            yield from self._take_midway(text_of(queued.get("prompt")), time_of(record))
        elif subtype == "compact_boundary":
            yield self._signal("compacted", time_of(record))
        elif subtype == "turn_duration" and self.is_open:
            yield self._end(time_of(record), waits=self.turn in self.tasks.values())
        elif subtype == "agents_killed" and not self.is_open and self.turn in self.tasks.values():
            # The operator has stopped the subagents that the turn waits for, so it will not go on.
            yield self._end(time_of(record), "failed", text=INTERRUPTED)

    def _words(self, record: dict[str, Any]) -> str:
        return oversized(record, "assistant") or text_of(table(record.get("message")).get("content"))

    def _take_input(self, record: dict[str, Any]) -> Iterator[Signal]:
        text, origin = self._words(record), table(record.get("origin")).get("kind")
        turn, moment = text_of(record.get("promptId") or record.get("uuid")), time_of(record)
        if "toolUseResult" in record or not text:
            self._note_task(table(record.get("toolUseResult")))
        elif text.startswith("[Request interrupted by user"):
            yield self._end(moment, "failed", text=INTERRUPTED)
        elif text.startswith(TASK_NOTICE):
            yield from self._begin(self._hear_of_tasks(text) or self.turn or turn, moment, resumes=True)
        elif origin == "auto-continuation":
            yield from self._begin(self.turn or turn, moment, resumes=True)
        elif origin or not (record.get("isMeta") or record.get("isCompactSummary") or text.startswith(_LOCAL)):
            yield from self._begin(turn, moment, prompts=prompt_ids(text) if origin in (None, "human") else [])
        elif not self.is_open:
            # If this is a command that does make the agent speak, its words are no part of the turn before.
            self.turn = turn

    def _take_midway(self, text: str, moment: float) -> Iterator[Signal]:
        """Take input that reached the model in the middle of a turn."""
        if text.startswith(TASK_NOTICE):
            self._hear_of_tasks(text)
        elif prompts := prompt_ids(text):
            yield from self._begin(self.turn, max(moment, self.active_at), prompts=prompts)

    def _note_task(self, result: dict[str, Any]) -> None:
        started = result.get("backgroundTaskId")
        if result.get("isAsync") or result.get("status") == "async_launched":
            started = result.get("agentId") or result.get("taskId")
        elif "timeoutMs" in result:
            started = result.get("taskId")
        if isinstance(started, str):
            self.tasks = dict([*self.tasks.items(), (started, self.turn)][-_TASKS_KEPT:])
        # A task that the agent stops sends no notice.
        self.tasks.pop(text_of(result.get("task_id")), None)

    def _hear_of_tasks(self, notice: str) -> str:
        """Forget the tasks that a notice says are over, and return the turn that started the first that it names."""
        named = [task for task in _TASK_ID.findall(notice) if task in self.tasks]
        turn = self.tasks[named[0]] if named else ""
        # A monitor sends notices with no status while it runs.
        if "<status>" in notice:
            self.tasks = {task: owner for task, owner in self.tasks.items() if task not in named}
        return turn

    def _reset(self, error: dict[str, Any]) -> float | None:
        if error.get("error") != "rate_limit":
            return None
        if isinstance(resets := table(error.get("quotaLimits")).get("resetsAt"), int) and 0 < resets < 2**33:
            return resets + _OWN_RETRY_SECONDS
        return reset_time(self._words(error), time_of(error))
