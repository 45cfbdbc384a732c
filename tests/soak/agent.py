"""A stand-in that works by itself: `python agent.py FOLDER SEED KIND PEER,PEER`.

KIND says how it replies: as `claude` does, by hooks and a transcript; by either alone (`hooks only`, `no hooks`); by a
`rollout` file as Codex does; or by its `outbox`. Its `journal` in FOLDER is its own record of what it got and wrote,
and is what the soak holds the ledger against.
"""

import json
import os
import random
import re
import select
import sys
import time
import tty

sys.path.insert(0, os.path.dirname(os.path.dirname(__file__)))
from soak.reports import Claude, Codex
from stand_in import DIALOGS, MENU, RULE, StandIn, option, write

# A terminal answers this in order with its keys. So every key after the answer was sent with the dialog on screen.
ASK_STATUS, STATUS = "\x1b[5n", "\x1b[0n"
ANSWERS = "12"


class Agent(StandIn):
    # A row that is only ever written over, and never erased or scrolled, grows in tmux, whoever watches the pane.
    LINE_START = "\x1b[2K"

    def __init__(self, folder, seed, kind, peers):
        super().__init__(folder, {"look": "plain" if kind == "outbox" else "claude"})
        self.kind, self.peers, self.name = kind, peers, os.environ["COCKPIT_AGENT"]
        self.life = len(os.listdir(f"{folder}/lives"))
        os.mkdir(f"{folder}/lives/{self.life}")
        self.random = random.Random(f"{seed} {self.name} {self.life}")
        self.outbox = f"{os.environ['COCKPIT_LAB']}/.cockpit/mail/{self.name}/outbox"
        session = option("--resume") or option("--session-id")
        if kind in ("outbox", "rollout"):
            self.cli = Codex(session) if kind == "rollout" else None
        else:
            self.cli = Claude(session, {} if kind == "no hooks" else self.hooks, kind != "hooks only")
        # Turns that wait for a background task, each with the time at which that ends.
        self.paused = []
        self.limited = set()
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
            idle_until = min([stray, *(ends for ends, _ in self.paused)])
            due = self.closes if self.dialog else self.due if self.turns else idle_until
            if select.select([0], [], [], None if due is None else max(0, due - time.monotonic()))[0]:
                if not (data := os.read(0, 1 << 16)):
                    return
                self.take(data)
            elif self.dialog:
                self.dialog = None
            elif self.turns:
                pause = next(self.turns[0], None)
                self.turns, self.due = self.turns[pause is None :], time.monotonic() + (pause or 0)
            elif idle_until < stray:
                self.paused.sort(key=lambda paused: paused[0])
                self.turns.append(self.paused.pop(0)[1])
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
        if self.kind == "rollout" and settings["draft"] and not self.dialog:
            self.draw_unfolded(settings["draft"])
            return
        self.settings = settings | {"show": "own"} if self.dialog else settings
        super().draw()
        self.settings = settings

    def draw_unfolded(self, draft):
        """Show a draft line by line, as Codex does one of many short lines. A tall one scrolls in its box."""
        rows = [line[at : at + 45] for line in draft.split("\n") for at in range(0, len(line) or 1, 45)][-30:]
        box = [f"❯\xa0{rows[0]}", *(f"  {row}" for row in rows[1:])]
        lines = [self.LINE_START + line for line in ("Stand-in", RULE, *box, RULE, "  ? for shortcuts")]
        write("\x1b[H" + "\r\n".join(lines) + f"\x1b[J\x1b[{2 + len(box)};{len(box[-1]) + 1}H")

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
        turn = f"{self.life}-{self.submits}"
        self.submits += 1
        if self.cli and not (self.turns or self.resting or text in self.limited) and self.random.random() < 0.03:
            self.limited.add(text)
            self.note("limited", text=text)
            self.cli.begin(turn, text)
            self.cli.meet_limit(self.random.randint(2, 10))
            return
        self.note("submit", text=text)
        if told := re.search(r"your outbox is (/\S+/outbox)", text):
            self.outbox = told[1]
        self.turns.append(self.turn(turn, text))

    def turn(self, turn, prompt):
        """Yields the seconds for which to pause. It also stands still while a dialog is open."""
        self.settings |= {"said": f"Got prompt {self.submits}.", "show": "working"}
        mending = "could not be" in prompt
        if self.cli:
            self.cli.begin(turn, prompt)
        yield from self.think()
        if self.cli and self.random.random() < 0.12:
            self.open_dialog("approval")
            yield from self.think()
        if self.cli and self.random.random() < 0.08:
            self.note("inner CLI")
            self.cli.run_inner_cli(f"{self.token('inner')}: this is not the agent's reply.")
        if self.random.random() < 0.3:
            for _ in range(self.random.choice([1, 1, 1, 1, 2, 12])):
                yield from self.post(self.random.choice([*self.peers, *["operator"] * 2 * len(self.peers)]))
        if not self.cli:
            yield from self.post("operator", mending)
        elif self.kind in ("claude", "no hooks") and self.random.random() < 0.1:
            self.start_in_background(mending)
        else:
            yield from self.reply(mending)
        self.settings["show"] = "idle"

    def reply(self, mending):
        """In several parts, its deltas come first, and a tool call stands before each later part."""
        count = 0 if self.kind == "hooks only" else self.random.choice([0, 0, 1, 2])
        token, parts = self.compose(mending, [f"Done, see above ({self.token('part')})." for _ in range(count)])
        *earlier, last = parts
        for part in earlier:
            self.cli.say(part, last=False)
            yield 0.3
            self.cli.use_tool()
        self.cli.say(last, last=True)
        self.cli.end()
        self.note("wrote", id=token)

    def start_in_background(self, mending):
        task, token = self.token("task"), self.token("message")
        self.note("background task")
        self.note("writing", id=token, parts=[text := f"{token}: waiting for {task}."], delta=False)
        self.cli.use_tool(backgroundTaskId=task)
        self.cli.say(text, last=True)
        self.cli.end(waits=True)
        self.note("wrote", id=token)
        self.paused.append((time.monotonic() + self.random.uniform(1, 8), self.go_on(task, mending)))

    def go_on(self, task, mending):
        self.settings["show"] = "working"
        self.cli.begin(task, f"<task-notification><task-id>{task}</task-id><status>completed</status>")
        yield from self.think()
        yield from self.reply(mending)
        self.settings["show"] = "idle"

    def think(self):
        for _ in range(self.random.randint(1, 5)):
            self.settings["said"] = f"Got prompt {self.submits}. Step {self.token('step')}."
            yield 0.4

    def compose(self, mending, later_parts=()):
        """Return a message's token and its parts. It is noted now, since a kill may come just after it is sent."""
        token, chance = self.token("message"), self.random.random()
        body = f'{token}: "naïve" \\ 日本 [/] $(x)\n' + "Some reasoning.\n" * self.random.choice([0, 3, 30])
        has_delta = mending or chance < 0.12
        if has_delta or chance < 0.15:
            payload = {"name": token, "observation": f"Seen as {token}.", "conflicts_with": []}
            delta = {"operation": "ADD", "section": "anomaly_register" if has_delta else "nowhere", "payload": payload}
            body += f"```delta\n{json.dumps(delta if has_delta else delta | {'payload': {}})}\n```\n"
        self.note("writing", id=token, parts=(parts := [body, *later_parts]), delta=has_delta)
        return token, parts

    def post(self, to, mending=False):
        token, (body,) = self.compose(mending)
        way = self.random.choice(["careful", "careful", "json", "in place"])
        name = f"{token}.json" if way == "json" else f"{token}.md"
        text = json.dumps({"to": to, "body": body}) if way == "json" else f"---\nto: {to}\n---\n{body}"
        while not self.drop(name, text, in_place=way == "in place"):
            pass
        self.note("wrote", id=token)
        yield 0.01

    def drop(self, name, text, in_place):
        """Like a real agent's tool, it makes the folder that it was told of. False if that went away meanwhile."""
        try:
            os.makedirs(self.outbox, exist_ok=True)
            with open(f"{self.outbox}/{'' if in_place else '.'}{name}", "w") as file:
                file.write(text)
            if not in_place:
                os.rename(file.name, f"{self.outbox}/{name}")
        except FileNotFoundError:
            return False
        return True


if __name__ == "__main__":
    folder, seed, kind, peers = sys.argv[1:5]
    Agent(folder, seed, kind, peers.split(",")).run()
