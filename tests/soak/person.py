"""The person at the cockpit: gives work, answers dialogs, and puts things right by the documented commands."""

import json
import random
import re
import sys
import time
from collections import Counter
from pathlib import Path

from cockpit.lab.lab import Lab
from panes.terminal import is_alive
from tests.support import Cockpit, wait_for
from tests.tui.driving import Terminal

THREADS = ("RS-soak-a", "RS-soak-b")
ROLES = ("hypothesis_generator", "test_designer", "adversarial_critic")
KINDS = ("claude", "rollout", "no hooks", "outbox", "claude", "rollout", "hooks only", "outbox")
TOUR = "mHFMQr"
_AGENT = [sys.executable, "-I", "-S", str(Path(__file__).with_name("agent.py"))]
_ROLLOUT_PROFILE = 'extends = "claude"\n[replies]\nsource = "codex-rollout"\n'


class Operator:
    def __init__(self, scratch, seed):
        self.lab, self.records = Lab.create(scratch / "lab"), scratch / "agents"
        self.cockpit, self.seed, self.random = Cockpit(self.lab.root), seed, random.Random(f"{seed} operator")
        self.agents = {f"Agent{number:02}": THREADS[number // 8] for number in range(16)}
        self.kinds = dict(zip(self.agents, KINDS * len(THREADS), strict=True))
        self.terminal, self.tui_killed, self.old_roots = None, False, []
        # The operator's own record: prompts by their token, mail by its text, and answers by their dialog.
        self.prompts, self.mail, self.answers = {}, [], Counter()
        self.faults, self.done = [], Counter()
        # By prompt's token: how many rounds had been opened when it was sent.
        self.rounds_before = {}

    def run(self, *arguments):
        """A refusal is an answer that a person can meet, such as a dialog that has just closed. Nothing else is."""
        try:
            ran = self.cockpit(*arguments, "--json")
        except Exception as error:
            self.faults.append(f"`cockpit {' '.join(arguments[:2])}` crashed: {error!r}")
            return None
        if ran.status > 1:
            self.faults.append(f"`cockpit {' '.join(arguments[:2])}` failed: {ran.out or ran.err}")
        answer = json.loads(ran.out or "null")
        return None if isinstance(answer, dict) and "error" in answer else answer

    def start(self):
        (profiles := self.lab.folder / "profiles").mkdir(exist_ok=True)
        (profiles / "rollout.toml").write_text(_ROLLOUT_PROFILE)
        for thread in THREADS:
            names, roster = [name for name in self.agents if self.agents[name] == thread], []
            for place, name in enumerate(names):
                kind = self.kinds[name]
                (self.records / name / "lives").mkdir(parents=True)
                command = [*_AGENT, str(self.records / name), str(self.seed), kind, ",".join(names)]
                profile = {"rollout": "rollout", "outbox": "generic"}.get(kind, "claude")
                roster.append({"name": name, "profile": profile, "role": ROLES[place % 3], "command": command})
            (path := self.records / f"{thread}.json").write_text(json.dumps({"agent": roster}))
            self.cockpit.json("session", "start", "--thread-id", thread, "--question", "Why?", "--roster", path)
        self.open_tui()

    def open_tui(self):
        self.close_tui()
        self.terminal = Terminal((160, 48), "--lab", self.lab.root, "--thread-id", THREADS[0])
        self.terminal.see("Hypotheses")

    def close_tui(self):
        if self.terminal:
            pid = int(self.terminal.fact("pane_pid"))
            self.terminal.tmux("kill-server")
            wait_for(lambda: not is_alive(pid))
        self.terminal, self.tui_killed = None, False

    def mind_tui(self):
        is_dead = self.terminal and self.terminal.fact("pane_dead") == "1"
        if is_dead and not self.tui_killed:
            self.faults.append(f"the TUI ended by itself: {self.terminal.text.strip()[-1500:]}")
        if is_dead or self.tui_killed or not self.terminal:
            self.open_tui()

    def rename_project(self):
        self.old_roots.append(old := self.lab.root)
        self.lab.close()
        self.lab = Lab(old.rename(old.with_name(f"lab-{len(self.old_roots)}")))
        self.cockpit = Cockpit(self.lab.root)

    def work(self):
        acts = {self.send: 60, self.write_mail: 8, self.browse: 25, self.broadcast_by_tui: 2, self.advance: 1}
        self.random.choices(list(acts), list(acts.values()))[0]()

    def _prompt(self, names):
        token = f"order-{len(self.prompts)}-end"
        self.prompts[token], self.rounds_before[token] = names, self.done["rounds"]
        return token

    def send(self, name=None):
        thread = self.agents[name] if name else self.random.choice(THREADS)
        names = [name] if name else self.random.sample([one for one in self.agents if self.agents[one] == thread], 2)
        line = self.random.choice(["\nWhy “é”, 日本 and $(this)?", "\nok"])
        text = self._prompt(names) + line * self.random.choice([0, 1, 5, 40, 200])
        self.run("send", "--thread-id", thread, "--to", ",".join(names), "--wait", "0", text)

    def write_mail(self):
        name, body = self.random.choice(list(self.agents)), f"message-operator-0-{len(self.mail)}: a note"
        self.mail.append(body)
        self.run("mail", "send", "--thread-id", self.agents[name], "--to", name, "--subject", "Note", "--body", body)

    def browse(self, key=None):
        self.terminal.press("Escape")
        self.terminal.press(key or self.random.choice(TOUR + "12345678"))

    def broadcast_by_tui(self):
        token = self._prompt([name for name in self.agents if self.agents[name] == THREADS[0]])
        self.terminal.press("b", token)
        self.terminal.see(token)
        self.terminal.press("Enter")
        wait_for(lambda: token in str(self.run("send", "--history", "--thread-id", THREADS[0])), 120)

    def try_everything(self):
        """A feature loads when it is first used, which must not be taken for a leak."""
        for key in TOUR:
            self.browse(key)
            time.sleep(1)
        self.broadcast_by_tui()

    def advance(self):
        self.done["rounds"] += bool(self.run("session", "advance", "--thread-id", self.random.choice(THREADS)))

    def tend(self):
        """Returns whether everything is at rest."""
        agents = {one["name"]: one for one in self.run("agent", "list") or []}
        states = Counter(one["state"] for one in agents.values())
        dead = [name for name, one in agents.items() if one["state"] == "dead"]
        for thread in {self.agents[name] for name in dead} if len(dead) > 3 else ():
            self.run("session", "resume", "--thread-id", thread)
        for name in dead if len(dead) <= 3 else ():
            self.run("agent", "restart", name)
        for approval in (states["approval"] and self.run("approvals")) or []:
            self._answer(approval["request"], "approvals", "answer", approval["id"], self.random.choice(["yes", "no"]))
        for name, one in agents.items():
            if one["state"] == "blocked" and "trust" in (screen := self._screen(name)):
                self._answer(screen, "tmux", "send-keys", "-t", one["pane"], "1")
        waiting = [one for thread in THREADS for one in self.run("queue", "list", "--thread-id", thread) or []]
        for prompt in waiting:
            if agents.get(prompt["agent"], {}).get("state") == "idle":
                self._unblock(prompt)
        return not waiting and states["idle"] == len(self.agents)

    def _answer(self, shown, *command):
        if dialog := re.search(r"(?:approval|trust)-Agent\d+-\d+-\d+", shown):
            self.answers[dialog[0]] += 1
            self.cockpit(*command) if command[0] == "tmux" else self.run(*command)

    def _screen(self, name):
        return "\n".join((self.run("agent", "tail", name) or {}).get("lines", []))

    def _unblock(self, prompt):
        """A person looks at the pane to learn whether an uncertain prompt arrived. The journal stands in for that."""
        if prompt["status"] == "uncertain" or "half-typed" in prompt["reason"]:
            self.run("agent", "clear", prompt["agent"])
        if prompt["status"] == "uncertain":
            token = re.search(r"order-\d+-end", prompt["text"])
            arrived = not token or token[0] in (self.records / prompt["agent"] / "journal").read_text()
            self.run("queue", "cancel" if arrived else "resend", prompt["prompt_id"])
