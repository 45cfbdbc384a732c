"""One real agent, as its operator sees it through the `cockpit` command."""

import time
from dataclasses import dataclass

from cockpit.lab.lab import Lab
from tests.real_agents.mock import Model
from tests.support import THREAD, Cockpit

CLIS = ("claude", "codex", "gemini")
_PATIENCE_SECONDS = 40


@dataclass
class RealAgent:
    cockpit: Cockpit
    lab: Lab
    model: Model
    profile: str
    name: str = "BlueLake"

    @property
    def cli(self):
        return self.profile.partition("-")[0]

    def add(self, *options, until="idle"):
        who = ("--name", self.name, "--profile", self.profile, "--thread-id", THREAD)
        # In its default mode, Claude asks a model for approvals in place of the operator.
        manual = ["--arg=--permission-mode=manual"] if self.cli == "claude" else []
        self.cockpit.json("agent", "add", *who, *manual, *options)
        self.reaches(until)
        return self

    def script(self, *steps):
        self.model.script(self.cli, *steps)

    def heard(self, words):
        return self.model.heard(self.cli, words)

    def until(self, condition, seconds=_PATIENCE_SECONDS):
        """The condition's first true value. A failure shows the pane and the queue."""
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            if time.monotonic() > deadline:
                shown = (self.cockpit(*words).out for words in (["agent", "list"], ["queue", "list", "--all"]))
                raise AssertionError("\n".join(["Gave up waiting.", *shown, self.screen()]))
            time.sleep(0.1)
        return value

    def status(self):
        return next(one for one in self.cockpit.json("agent", "list") if one["name"] == self.name)

    def reaches(self, state):
        return self.until(lambda: (status := self.status())["state"] == state and status)

    def explain(self):
        return self.cockpit.json("agent", "explain", self.name)

    def screen(self):
        return self.cockpit("agent", "tail", self.name, "-n", 60).out

    def press(self, *keys):
        """What the operator does after jumping to the pane."""
        self.lab.tmux.run("send-keys", "-t", self.status()["pane"], *keys)

    def send(self, *what):
        """Returns the prompt's id, without waiting for its delivery."""
        self.cockpit("send", "--to", self.name, "--wait", 0, *what)
        return self.prompts()[-1]["prompt_id"]

    def prompts(self):
        return self.cockpit.json("queue", "list", "--agent", self.name, "--all")

    def receipt(self, prompt_id, status):
        return self.until(lambda: (one := self.cockpit.json("queue", "show", prompt_id))["status"] == status and one)

    def replies(self):
        return [one["body"] for one in self.cockpit.json("mail", "thread") if one["sender"] == self.name]

    def ask(self, *what):
        """Send a prompt, and return the reply that it gets."""
        before = len(self.replies())
        self.receipt(self.send(*what), "delivered")
        return self.until(lambda: self.replies()[before:])[0]

    def approval(self):
        return self.until(lambda: self.cockpit.json("approvals"))[0]
