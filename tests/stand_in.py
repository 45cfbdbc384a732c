"""A stand-in agent: `python stand_in.py FOLDER [SETTINGS-AS-JSON]`. tests/crew.py starts and steers it.

It runs in raw mode, asks for bracketed paste, and draws screens like Claude Code's, or a bare `> ` prompt.
In FOLDER it logs every byte (`bytes`), every submit (`submits`) and each start (`starts`). A line of JSON
written to the pipe `orders` changes its settings.
"""

import codecs
import contextlib
import json
import os
import select
import signal
import subprocess
import sys
import time
import tty

SETTINGS = {
    "look": "claude",  # or plain
    "show": "idle",  # a key of SCENES or DIALOGS
    "said": "",  # old output, above everything else
    "draft": "",
    "cursor_at_start": False,
    "suggestion": "",
    "deaf_ms": 0,  # Enter is ignored for this long after other input
    "newline": False,  # and then it adds a line to the draft
    "ignored": "",  # each of these keys is dropped once, as vim's first Escape is
    "on_paste": "",  # what to show once a paste has arrived
    "on_submit": "",  # and once a prompt is submitted
    "hooks": False,  # run the hooks that --settings names, as Claude Code does
    "reply": "Noted.",
    "finish": False,  # end the turn now
    "spin": False,  # redraw a counter ten times a second
    "flood": False,
    "exit": None,
}
RULE = "─" * 48
SPINNER = "✻ Thinking… (3s)"
MENU = [" ❯ 1. Yes", "   2. No", " tab to amend · esc to cancel"]
# What stands above the input box, and the footer under it.
SCENES = {
    "idle": ([], "? for shortcuts"),
    "working": ([SPINNER], "esc to interrupt"),
    "subagents": (["✻ Waiting for 2 background agents to finish"], "? for shortcuts"),
    "interrupted": (["❯ Think", "  ⎿  Interrupted · What should Claude do instead?"], "? for shortcuts"),
    "limited": (["❯ Think", "  ⎿  You've hit your 5-hour limit · resets 3pm (UTC)"], "? for shortcuts"),
}
DIALOGS = {
    "approval": [RULE, " Bash command", " touch made.txt", " Do you want to proceed?", *MENU],
    "question": [SPINNER, "  esc to interrupt", RULE, " Do you want to proceed?", *MENU],
    "trust": [RULE, " Trust this folder?", " ❯ No, exit", "   Yes", " enter to confirm · esc to cancel"],
    "unknown": ["Something that no rule knows"],
}
PASTE_START, PASTE_END = "\x1b[200~", "\x1b[201~"


class StandIn:
    LINE_START = ""

    def __init__(self, folder, settings):
        self.folder, self.settings = folder, SETTINGS | settings
        self.unread, self.pasting, self.input_at = "", False, 0.0
        self.decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self.submits = 0
        # Read once, as Claude Code does, so that it works on when the project is moved.
        with contextlib.suppress(TypeError, OSError), open(option("--settings")) as file:
            self.hooks = json.load(file)["hooks"]

    def run(self):
        orders = os.open(f"{self.folder}/orders", os.O_RDWR)
        resized, on_resize = os.pipe()
        signal.signal(signal.SIGWINCH, lambda *_: os.write(on_resize, b"."))
        tty.setraw(0)
        write("\x1b[?2004h")
        self.log("starts", {"argv": sys.argv[1:], "env": dict(os.environ), "cwd": os.getcwd(), "pid": os.getpid()})
        self.draw()
        while self.settings["exit"] is None:
            pause = 0 if self.settings["flood"] else 0.1 if self.settings["spin"] else None
            ready = select.select([0, orders, resized], [], [], pause)[0]
            if resized in ready:
                os.read(resized, 1024)
            if 0 in ready:
                if not (data := os.read(0, 1 << 16)):
                    return 0
                self.take(data)
            obeyed = os.read(orders, 1 << 16).splitlines() if orders in ready else []
            for line in obeyed:
                self.settings |= json.loads(line)
            if self.settings["finish"]:
                self.settings |= {"finish": False, "show": "idle"}
                self.hook("Stop", last_assistant_message=self.settings["reply"])
            self.draw()
            for _ in obeyed:
                self.log("obeyed", time.time())
        write("\x1b[999H\r\nlast words\r\n")
        return self.settings["exit"]

    def take(self, data):
        with open(f"{self.folder}/bytes", "ab") as file:
            file.write(data)
        self.unread += self.decoder.decode(data)
        while self.unread and (self.take_paste() if self.pasting else self.take_key()):
            pass

    def take_paste(self):
        pasted, end, rest = self.unread.partition(PASTE_END)
        if end:
            self.settings["draft"] += pasted.replace("\r", "\n")
            self.settings["show"] = self.settings["on_paste"] or self.settings["show"]
            self.unread, self.pasting, self.input_at = rest, False, time.monotonic()
        return bool(end)

    def take_key(self):
        if self.unread.startswith(PASTE_START):
            self.unread, self.pasting = self.unread[len(PASTE_START) :], True
            return True
        if len(self.unread) > 1 and PASTE_START.startswith(self.unread):
            return False
        key, self.unread, settings = self.unread[0], self.unread[1:], self.settings
        if key in settings["ignored"]:
            settings["ignored"] = settings["ignored"].replace(key, "", 1)
        elif settings["show"] in ("approval", "question", "trust"):
            if key in "\r12\x1b":
                self.log("answers", key)
                settings["show"] = "idle"
        elif key == "\x1b":
            settings["show"] = "interrupted"
        elif key in "\x03\x15":
            settings["draft"] = ""
        elif key != "\r":
            settings["draft"] += key
            self.input_at = time.monotonic()
        elif (time.monotonic() - self.input_at) * 1000 >= settings["deaf_ms"]:
            self.submit()
        elif settings["newline"]:
            settings["draft"] += "\n"
        return True

    def submit(self):
        settings, self.submits = self.settings, self.submits + 1
        text, settings["draft"] = settings["draft"], ""
        self.log("submits", text)
        settings["said"], settings["show"] = f"Got prompt {self.submits}.", settings["on_submit"] or "idle"
        self.hook("UserPromptSubmit", prompt=text)
        if settings["show"] == "idle":
            self.hook("Stop", last_assistant_message=settings["reply"])

    def hook(self, event, **payload):
        if not self.settings["hooks"]:
            return
        command = self.hooks[event][0]["hooks"][0]["command"]
        payload |= {"hook_event_name": event, "session_id": option("--resume") or option("--session-id")}
        payload |= {"transcript_path": f"{self.folder}/submits", "prompt_id": f"{os.getpid()}-{self.submits}"}
        subprocess.run(command, shell=True, input=json.dumps(payload).encode(), check=True)

    def draw(self):
        settings = self.settings
        if settings["flood"]:
            write("".join(f"flood {time.monotonic_ns()} {'x' * 60}\r\n" for _ in range(200)))
            return
        draft, claude = settings["draft"], settings["look"] == "claude"
        draft, blank_lines = draft.rstrip("\n"), len(draft) - len(draft.rstrip("\n"))
        shown = f"[Pasted text, {len(draft)} characters]" if len(draft) > 40 or "\n" in draft else draft
        first, *rest = settings["said"].split("\n")
        title = f"Stand-in {time.monotonic():.1f}" if settings["spin"] else "Stand-in"
        lines = [title, *([f"● {first}", *(f"  {line}" for line in rest)] if first else [])]
        if settings["show"] in DIALOGS:
            lines += DIALOGS[settings["show"]]
            row, column = len(lines), 1
        else:
            above, footer = SCENES[settings["show"]]
            typed = shown or (f"\x1b[2m{settings['suggestion']}\x1b[0m" if settings["suggestion"] else "")
            lines += [*above, RULE, f"❯\xa0{typed}", RULE, f"  {footer}"] if claude else [*above, f"> {typed}"]
            row, column = len(lines) - 2 * claude, 3 + (0 if settings["cursor_at_start"] else len(shown))
            if blank_lines and not claude:
                row, column = row + blank_lines, 3
        lines = [self.LINE_START + line for line in lines]
        write("\x1b[H" + "\x1b[K\r\n".join(lines) + f"\x1b[K\x1b[J\x1b[{row};{column}H")

    def log(self, name, value):
        with open(f"{self.folder}/{name}", "a") as file:
            file.write(json.dumps(value) + "\n")


def option(name):
    return sys.argv[sys.argv.index(name) + 1] if name in sys.argv else None


def write(text):
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    os.makedirs(sys.argv[1], exist_ok=True)
    with contextlib.suppress(FileExistsError):
        os.mkfifo(f"{sys.argv[1]}/orders")
    given = json.loads(sys.argv[2]) if sys.argv[2:] and sys.argv[2].startswith("{") else {}
    sys.exit(StandIn(sys.argv[1], given).run())
