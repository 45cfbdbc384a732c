"""A stand-in that works by itself: `python agent.py FOLDER SEED KIND PEER,PEER`.

KIND says how it replies: by Claude Code's `hook`, by a `rollout` file as Codex does, or by its `outbox`. Its `journal`
in FOLDER is its own record of what it got and wrote, and is what the soak holds the ledger against.
"""

import json
import os
import random
import select
import sys
import time
import tty
from datetime import UTC, datetime

sys.path.insert(0, os.path.dirname(os.path.dirname(__file__)))
from stand_in import DIALOGS, MENU, RULE, StandIn, option, write

# A terminal answers this in order with its keys. So every key after the answer was sent with the dialog on screen.
ASK_STATUS, STATUS = "\x1b[5n", "\x1b[0n"
ANSWERS = "12"


class Agent(StandIn):
    # A row that is only ever written over, and never erased or scrolled, grows in tmux, whoever watches the pane.
    LINE_START = "\x1b[2K"

    def __init__(self, folder, seed, kind, peers):
        super().__init__(folder, {"look": "plain" if kind == "outbox" else "claude", "hooks": kind == "hook"})
        self.kind, self.peers, self.name = kind, peers, os.environ["COCKPIT_AGENT"]
        self.life = len(os.listdir(f"{folder}/lives"))
        os.mkdir(f"{folder}/lives/{self.life}")
        self.random = random.Random(f"{seed} {self.name} {self.life}")
        self.outbox = f"{os.environ['COCKPIT_LAB']}/.cockpit/mail/{self.name}/outbox"
        self.session = option("--resume") or option("--session-id")
        self.tokens, self.turns, self.due = 0, [], 0.0
        # The dialog that is drawn; whether the terminal has shown it; and when it closes by itself, if ever.
        self.dialog, self.shown, self.closes = None, False, None

    def run(self):
        tty.setraw(0)
        write("\x1b[?2004h")
        self.note("start", pid=os.getpid())
        if self.kind != "outbox" and self.random.random() < 0.15:
            self.open_dialog("trust")
        stray = time.monotonic() + self.random.expovariate(1 / 120)
        while True:
            self.draw()
            due = self.closes if self.dialog else self.due if self.turns else stray
            if select.select([0], [], [], None if due is None else max(0, due - time.monotonic()))[0]:
                if not (data := os.read(0, 1 << 16)):
                    return
                self.take(data)
            elif self.dialog:
                self.dialog = None
            elif self.turns:
                pause = next(self.turns[0], None)
                self.turns, self.due = self.turns[pause is None :], time.monotonic() + (pause or 0)
            else:
                stray = time.monotonic() + self.random.expovariate(1 / 120)
                if not self.resting:
                    self.open_dialog("notice", seconds=self.random.uniform(0.5, 5))

    @property
    def resting(self):
        return os.path.exists(f"{self.folder}/../rest")

    def note(self, what, **facts):
        self.log("journal", {"what": what, "time": time.time(), **facts})

    def token(self, kind):
        self.tokens += 1
        return f"{kind}-{self.name}-{self.life}-{self.tokens}"

    def open_dialog(self, kind, seconds=None):
        self.dialog, self.shown, self.closes = self.token(kind), False, seconds and time.monotonic() + seconds
        DIALOGS["own"] = {
            "approval": [RULE, " Bash command", f" touch {self.dialog}", " Do you want to proceed?", *MENU],
            "trust": [RULE, f" Trust this folder? {self.dialog}", *MENU[:2], " enter to confirm · esc to cancel"],
            "notice": [RULE, " Install the update?", *MENU[:2], " enter to confirm · esc to cancel"],
        }[kind]
        self.note("dialog", id=self.dialog)
        self.draw()
        write(ASK_STATUS)

    def draw(self):
        settings = self.settings
        self.settings = settings | {"show": "own"} if self.dialog else settings
        super().draw()
        self.settings = settings

    def take_key(self):
        if self.unread.startswith(STATUS):
            self.unread, self.shown = self.unread[len(STATUS) :], True
            return True
        if not (self.dialog and self.shown):
            if self.dialog:
                self.note("crossed", id=self.dialog)
            return super().take_key()
        keys, self.unread = self.unread, ""
        self.note("keys", id=self.dialog, keys=keys)
        if keys in ANSWERS:
            self.dialog = None
        return True

    def take_paste(self):
        if (whole := super().take_paste()) and not (self.dialog or self.resting) and self.random.random() < 0.02:
            self.open_dialog("notice", seconds=self.random.uniform(0.5, 3))
        return whole

    def submit(self):
        text, self.settings["draft"] = self.settings["draft"], ""
        self.note("submit", text=text)
        self.turns.append(self.turn(text))

    def turn(self, prompt):
        """Yields the seconds for which to pause. It also stands still while a dialog is open."""
        self.submits += 1
        self.settings |= {"said": f"Got prompt {self.submits}.", "show": "working"}
        self.report("UserPromptSubmit", {"prompt": prompt}, {"type": "user_message", "message": prompt})
        yield from self.think()
        if self.kind != "outbox" and self.random.random() < 0.12:
            self.open_dialog("approval")
            yield from self.think()
        if self.random.random() < 0.3:
            for _ in range(self.random.choice([1, 1, 1, 1, 2, 12])):
                yield from self.post(self.random.choice([*self.peers, *["operator"] * 2 * len(self.peers)]))
        if self.kind == "outbox":
            yield from self.post("operator", mending="could not be" in prompt)
        else:
            token, body = self.compose(mending="could not be" in prompt)
            done = {"type": "task_complete", "last_agent_message": body}
            self.report("Stop", {"last_assistant_message": body}, done)
            self.note("wrote", id=token)
        self.settings["show"] = "idle"

    def think(self):
        for _ in range(self.random.randint(1, 5)):
            self.settings["said"] = f"Got prompt {self.submits}. Step {self.token('step')}."
            yield 0.4

    def compose(self, mending=False):
        """Noted before it is sent, since a kill may come between the sending and the note that it was sent."""
        token, chance = self.token("message"), self.random.random()
        body = f'{token}: "naïve" \\ 日本 [/] $(x)\n' + "Some reasoning.\n" * self.random.choice([0, 3, 30])
        has_delta = mending or chance < 0.12
        if has_delta or chance < 0.15:
            payload = {"name": token, "observation": f"Seen as {token}.", "conflicts_with": []}
            delta = {"operation": "ADD", "section": "anomaly_register" if has_delta else "nowhere", "payload": payload}
            body += f"```delta\n{json.dumps(delta if has_delta else delta | {'payload': {}})}\n```\n"
        self.note("writing", id=token, body=body, delta=has_delta)
        return token, body

    def post(self, to, mending=False):
        token, body = self.compose(mending)
        way = self.random.choice(["careful", "careful", "json", "in place"])
        name = f"{token}.json" if way == "json" else f"{token}.md"
        text = json.dumps({"to": to, "body": body}) if way == "json" else f"---\nto: {to}\n---\n{body}"
        with open(f"{self.outbox}/{'' if way == 'in place' else '.'}{name}", "w") as file:
            file.write(text)
        if way != "in place":
            os.rename(file.name, f"{self.outbox}/{name}")
        self.note("wrote", id=token)
        yield 0.01

    def report(self, event, to_hook, to_rollout):
        self.hook(event, **to_hook)
        if self.kind != "rollout":
            return
        records = [("event_msg", to_rollout | {"turn_id": f"{self.life}-{self.submits}"})]
        path = f"{os.environ['HOME']}/.codex/sessions/{time.strftime('%Y/%m/%d')}/rollout-{self.session}.jsonl"
        if not os.path.exists(path):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            records.insert(0, ("session_meta", {"id": self.session}))
        now = datetime.now(UTC).isoformat()
        with open(path, "a") as file:
            file.writelines(
                json.dumps({"timestamp": now, "type": kind, "payload": one}) + "\n" for kind, one in records
            )


if __name__ == "__main__":
    folder, seed, kind, peers = sys.argv[1:5]
    # The hook names this as its transcript, and a conversation is resumed only if that exists.
    open(f"{folder}/submits", "a").close()
    Agent(folder, seed, kind, peers.split(",")).run()
