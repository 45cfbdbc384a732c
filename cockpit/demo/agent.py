"""A scripted stand-in for an agent CLI. It has an input box, takes bracketed pastes, and reports through the hook."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import textwrap
import time
import tty
import uuid

from cockpit.demo import ask_script
from cockpit.demo.script import Script

_PASTE = re.compile(rb"\x1b\[200~(.*?)\x1b\[201~", re.DOTALL)
_KEY = re.compile(rb"\x1b\[[0-9;]*[A-Za-z~]|\x1b|[\xc0-\xff][\x80-\xbf]*|.", re.DOTALL)
_FENCE = re.compile(r"```\w*\n(.*?)\n```", re.DOTALL)
_COLOURS = {"BlueLake": 34, "RedForest": 31, "GreenValley": 32}
_LINE_SECONDS = 0.18


class Terminal:
    def __init__(self, name: str, hook: str, pace: float, script: Script | None = None) -> None:
        self._name, self._hook, self._pace = name, hook, pace
        self._script = script or Script(name)
        self._accent = _COLOURS.get(name, 36)
        self._said = [(f"1;{self._accent}", f"{name}, a scripted agent"), ("2", "No model is behind it.")]
        self._draft, self._working = "", False

    def run(self) -> None:
        tty.setraw(0)
        signal.signal(signal.SIGWINCH, lambda *_: self._draw())
        unread = b""
        self._draw()
        while data := os.read(0, 65536):
            unread += data
            while unread and (found := _PASTE.match(unread) if unread.startswith(b"\x1b[200~") else _KEY.match(unread)):
                unread = unread[found.end() :]
                self._take(found)
            self._draw()

    def _take(self, found: re.Match[bytes]) -> None:
        key = found[0]
        if found.re is _PASTE:
            self._draft += found[1].decode(errors="replace").replace("\r", "\n")
        elif key == b"\r" and self._draft:
            prompt, self._draft = self._draft, ""
            self._answer(prompt)
        elif key in (b"\x7f", b"\x15", b"\x03"):
            self._draft = self._draft[:-1] if key == b"\x7f" else ""
        elif key >= b" ":
            self._draft += key.decode(errors="replace")

    def _answer(self, prompt: str) -> None:
        turn = str(uuid.uuid4())
        self._working = True
        self._said += [
            ("0", ""),
            (
                "2",
                "> "
                + textwrap.shorten(re.sub(r"^Cockpit prompt \S+|End of prompt.$", "", prompt), 90, placeholder="…"),
            ),
        ]
        self._draw()
        self._report("UserPromptSubmit", prompt_id=turn, prompt=prompt)
        reply = ask_script.reply(self._name, prompt) if ask_script.is_for(prompt) else self._script.reply(prompt)
        for line in filter(None, _FENCE.sub(_headline, reply).split("\n")):
            time.sleep(self._pace * _LINE_SECONDS * (1 + len(line) / 40))
            self._said.append((str(self._accent) if line.startswith("  ") else "0", line))
            self._draw()
        self._report("Stop", prompt_id=turn, last_assistant_message=reply)
        self._working = False

    def _report(self, event: str, **payload: str) -> None:
        subprocess.run(self._hook, shell=True, input=json.dumps({"hook_event_name": event, **payload}).encode())

    def _draw(self) -> None:
        width, height = shutil.get_terminal_size()
        lines = [
            f"\x1b[{style}m{part}\x1b[0m"
            for style, text in self._said[-height:]
            for part in textwrap.wrap(text, width - 1) or [""]
        ]
        rule, count = f"\x1b[2m{'─' * width}\x1b[0m", self._draft.count("\n")
        draft = f"[{count + 1} pasted lines]" if count else self._draft[-(width - 4) :]
        lines = [
            *lines[-(height - 5) :],
            "",
            rule,
            f"❯ {draft}",
            rule,
            f"  \x1b[2mscripted · {'working' if self._working else 'ready'}\x1b[0m",
        ]
        os.write(
            1,
            (
                "\x1b[?2004h\x1b[H" + "\x1b[K\r\n".join(lines) + f"\x1b[J\x1b[{len(lines) - 2};{len(draft) + 3}H"
            ).encode(),
        )


def _headline(fence: re.Match[str]) -> str:
    """Like a real CLI's, the screen shows less than the reply holds."""
    values = dict(reversed(re.findall(r'"(operation|target_id|name|condition)": "([^"]*)"', fence[1])))
    return f"  {values['operation'].upper()} {values.get('target_id') or values.get('name') or values.get('condition')}"


if __name__ == "__main__":
    Terminal(os.environ["COCKPIT_AGENT"], sys.argv[2], float(sys.argv[1])).run()
