"""Drives the app: headless through Textual's pilot, or in a real tmux."""

import contextlib
import os
import subprocess
from pathlib import Path

from textual import events

from cockpit.tui.app import CockpitApp
from cockpit.tui.widgets.dialogs import Dialog
from tests.support import COCKPIT, THREAD, fence, until, wait_for


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def main(self):
        return self.app.main

    @property
    def rows(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.rows)

    async def settle(self):
        await self.app.type_ahead.waiting.join()
        for _ in range(2):
            await until(self.app.is_ready)
            if self.main:
                await until(lambda: not self.main.busy or isinstance(self.app.screen, Dialog))
                await self.main.model.caught_up()
                self.main.model.ledger.start()
                await until(lambda: self.main.model.ledger.found)
            await self.pilot._wait_for_screen()
            self.app.screen._on_timer_update()

    async def press(self, *keys):
        """Not the pilot's own, which waits for the whole process to fall idle after each key."""
        for key in keys:
            await self._send([key])

    async def type(self, text):
        await self._send(text)

    async def _send(self, keys):
        for key in keys:
            await self.app.on_event(events.Key("space" if key == " " else key, key if len(key) == 1 else None))
        await self.settle()

    async def answer(self, text):
        await self.type(text)
        await self.press("enter")

    async def see(self, *texts):
        try:
            await until(lambda: all(map(self.text.__contains__, texts)))
        except AssertionError:
            raise AssertionError(f"{texts} not in:\n{self.text}") from None

    async def choose(self, title):
        """Run an action from the palette."""
        await self.press("ctrl+p")
        await self.answer(title)

    async def go_to(self, text):
        """Put the cursor on the first line that holds a text."""
        await self.press("home", "f")
        await self.answer(text)
        await self.press("escape")


@contextlib.asynccontextmanager
async def running(root, size=(120, 40), thread=None):
    async with CockpitApp(root, thread).run_test(size=size, notifications=True) as pilot:
        driver = Driver(pilot)
        await driver.settle()
        yield driver


class Terminal:
    """The `cockpit` command in a real terminal: a tmux server of the test's own."""

    def __init__(self, size, *arguments, **env):
        self._tmux = [
            "tmux",
            "-u",
            "-S",
            Path(os.environ["COCKPIT_RUNTIME_DIR"], os.urandom(4).hex()),
            "-f",
            os.devnull,
        ]
        settings = [
            "set",
            "-g",
            "remain-on-exit",
            "on",
            ";",
            "set",
            "-g",
            "status",
            "off",
            ";",
            "set",
            "-s",
            "escape-time",
            "5",
            ";",
        ]
        command = ["env", *(f"{name}={value}" for name, value in env.items()), *COCKPIT, *arguments]
        self.tmux(
            "start-server",
            ";",
            *settings,
            "new-session",
            "-d",
            "-x",
            size[0],
            "-y",
            size[1],
            "-c",
            Path.cwd(),
            *command,
        )

    def tmux(self, *arguments):
        return subprocess.run([*self._tmux, *map(str, arguments)], capture_output=True, text=True, check=True).stdout

    @property
    def text(self):
        return self.tmux("capture-pane", "-p")

    def fact(self, name):
        return self.tmux("display", "-p", f"#{{{name}}}").strip()

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def see(self, *texts):
        try:
            wait_for(lambda: all(map(self.text.__contains__, texts)), 60)
        except AssertionError:
            raise AssertionError(f"{texts} not in:\n{self.text}") from None

    def quit(self):
        self.press("q")
        wait_for(lambda: self.fact("pane_dead") == "1")
        assert self.fact("pane_dead_status") in ("0", ""), self.text


def investigate(cockpit):
    """Two rounds of the `thread` fixture's research, with a version, a kill, a citation and a rejection."""
    cockpit.json("evidence", "add", "--type", "observation", "--title", "Build log", "--source", "file:build.log")
    cockpit.json(
        "evidence", "add-excerpt", "--evidence-id", "EV-001", "--text", "cache: 0 hits, 412 misses", "--verbatim"
    )

    def hypothesis(name, claim, **more):
        return fence(
            "ADD",
            "hypothesis_slate",
            name=name,
            claim=claim,
            mechanism="See the log.",
            **{"anchors": ["EV-001#E1"]} | more,
        )

    slate = (
        hypothesis("Cold cache", "The cache is emptied every night.")
        + hypothesis("Slow runner", "The new runners have slower disks.")
        + hypothesis("Only the clock", "The timer now counts the queue.", third_alternative=True)
    )
    cockpit.say("BlueLake", f"Three rivals.\n{slate}", "DELTA[gpt]: Three rivals")
    cockpit.json("session", "publish", "--reason", "A first look for the team.")
    cockpit.json("session", "advance")
    outcomes = {"H1": "fast", "H2": "slow", "H3": "no change"}
    test = fence(
        "ADD",
        "discriminative_tests",
        name="Warm build",
        procedure="Build twice.",
        expected_outcomes=outcomes,
        discriminates="H1 vs H2",
        command="echo second build: fast",
    )
    cockpit.say(
        "RedForest",
        test + fence("EDIT", "hypothesis_slate", "H1", claim="The cache key changes daily."),
        "DELTA[opus]: A test",
    )
    cockpit.json("test", "execute", "T1", "--result", "The second build was fast.", "--potency-pass")
    cockpit.json("test", "bind", "T1", "H2", "--violated")
    kill = fence("KILL", "hypothesis_slate", "H2", reason="T1 was fast on the same runner.")
    cockpit.say("GreenValley", kill + fence("ADD", "musings", name="Hm"), "DELTA[gemini]: A kill")
    return THREAD


def add_pane(cockpit, name, text, then="exec cat"):
    """A generic agent that prints a text and then echoes."""
    cockpit.json("agent", "add", "--name", name, "--", "sh", "-c", f'printf "$0"; {then}', text)


def wait_idle(cockpit, *names):
    for name in names:
        cockpit.json("agent", "wait", name, "--until", "idle", "--timeout", "60")


ASKING = (
    "\\n──────────────────────────────────────────────────\\n Bash command\\n\\n rm -r build/\\n\\n"
    " Do you want to proceed?\\n ❯ 1. Yes\\n   2. No\\n\\n esc to cancel\\n"
)


def add_asker(cockpit, name, log):
    """An agent that shows Claude's approval dialog, and writes the first key that it gets to a file."""
    script = 'stty raw -echo opost; printf "$0"; head -c 1 > "$1"; clear; echo answered; exec cat'
    launcher = log.with_suffix(".sh")
    launcher.write_text(f"#!/bin/sh\nexec sh -c '{script}' '{ASKING}' '{log}'\n")
    launcher.chmod(0o755)
    cockpit.json("agent", "add", "--name", name, "--profile", "claude", "--", launcher)
    cockpit.json("agent", "wait", name, "--until", "approval", "--timeout", "60")
