"""How a scripted agent reports its turns: by the hooks and files of Claude Code, or by the rollout file of Codex."""

import json
import os
import subprocess
import time
from datetime import UTC, datetime

LIMIT = "You've hit your usage limit. Try again in {seconds}s."


def append(path, *records):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    stamp = {"timestamp": datetime.now(UTC).isoformat()}
    with open(path, "a") as file:
        file.write("".join(json.dumps(stamp | record) + "\n" for record in records))


class Claude:
    """With no `hooks` they are switched off. With no `transcript` only the hooks speak, as for a CLI in a container."""

    def __init__(self, session, hooks, transcript=True, entrypoint="cli"):
        self.session, self.hooks, self.keeps_transcript, self.entrypoint = session, hooks, transcript, entrypoint
        self.path = f"{os.environ['HOME']}/.claude/projects/soak/{session}.jsonl"
        self.turn = self.last = ""

    def begin(self, turn, prompt):
        self.turn = turn
        self.hook("UserPromptSubmit", prompt=prompt)
        self.write("user", promptId=turn, message={"content": prompt})

    def say(self, text, last):
        self.last = text
        message = {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn" if last else "tool_use"}
        self.write("assistant", uuid=os.urandom(8).hex(), message=message)

    def use_tool(self, **result):
        self.write("user", promptId=self.turn, toolUseResult=result, message={"content": [{"type": "tool_result"}]})

    def end(self, waits=False):
        tasks = [{"type": "shell", "status": "running"}] if waits else []
        self.hook("Stop", last_assistant_message=self.last, background_tasks=tasks)
        self.write("system", subtype="turn_duration")

    def meet_limit(self, seconds):
        text = LIMIT.format(seconds=seconds)
        self.write("assistant", isApiErrorMessage=True, error="rate_limit", message={"content": text})
        self.hook("StopFailure", error="rate_limit", last_assistant_message=text)

    def run_inner_cli(self, text):
        """Play a CLI that the agent runs as a tool. It inherits the hooks, and what it says is no reply."""
        inner = Claude(f"inner-{os.urandom(8).hex()}", self.hooks, self.keeps_transcript, "sdk-cli")
        inner.hook("SessionStart", source="startup")
        inner.begin(inner.session, "A question of the agent's own.")
        inner.say(text, last=True)
        inner.end()

    def write(self, kind, **fields):
        if self.keeps_transcript:
            append(self.path, {"type": kind, "sessionId": self.session, "entrypoint": self.entrypoint, **fields})

    def hook(self, event, **payload):
        if self.hooks:
            payload |= {"hook_event_name": event, "session_id": self.session, "prompt_id": self.turn}
            payload["transcript_path"] = self.path if self.keeps_transcript else __file__
            command = self.hooks[event][0]["hooks"][0]["command"]
            subprocess.run(command, shell=True, input=json.dumps(payload).encode(), check=True)


class Codex:
    def __init__(self, session, source="cli"):
        self.session, self.source, self.turn, self.last = session, source, "", ""
        self.path = f"{os.environ['HOME']}/.codex/sessions/{time.strftime('%Y/%m/%d')}/rollout-{session}.jsonl"

    def begin(self, turn, prompt):
        if not os.path.exists(self.path):
            append(self.path, {"type": "session_meta", "payload": {"id": self.session, "source": self.source}})
        self.turn = turn
        self.write("user_message", message=prompt)

    def say(self, text, last):
        self.last = text
        item = {"type": "AgentMessage", "id": os.urandom(8).hex(), "phase": "final_answer" if last else "commentary"}
        self.write("item_completed", item=item | {"content": [{"text": text}]})

    def use_tool(self):
        self.write("item_completed", item={"type": "CommandExecution"})

    def end(self):
        self.write("task_complete", last_agent_message=self.last)

    def meet_limit(self, seconds):
        error = {"message": LIMIT.format(seconds=seconds), "codex_error_info": "usage_limit_exceeded"}
        self.write("task_complete", error=error)

    def run_inner_cli(self, text):
        inner = Codex(f"inner-{os.urandom(8).hex()}", "exec")
        inner.begin(inner.session, "A question of the agent's own.")
        inner.say(text, last=True)
        inner.end()

    def write(self, kind, **fields):
        append(self.path, {"type": "event_msg", "payload": {"type": kind, "turn_id": self.turn, **fields}})
