"""Tells the operator that an agent needs them, outside the terminal: on the desktop, or by their own command."""

import asyncio
import os
import shutil
import subprocess
import sys
from contextlib import suppress

from cockpit.lab.lab import Lab

_SECONDS = 30


async def notify(lab: Lab, thread: str, agent: str, reason: str) -> None:
    commands, variables = prepare(lab, thread, agent, f"{agent} {reason}")
    await asyncio.gather(*(_run(command, os.environ | variables) for command in commands))


def prepare(lab: Lab, thread: str, agent: str, message: str) -> tuple[list[list[str]], dict[str, str]]:
    """Return the commands to run and their variables. What agents wrote never becomes a part of a shell's text."""
    settings, message = lab.usable_settings.notify, message.replace("\0", "")[:500]
    variables = {"COCKPIT_LAB": str(lab.root), "COCKPIT_THREAD": thread}
    variables |= {"COCKPIT_NOTIFY_AGENT": agent, "COCKPIT_NOTIFY_MESSAGE": message}
    commands = [["/bin/sh", "-c", settings.command]] if settings.command else []
    if settings.desktop and (desktop := desktop_command(message)):
        commands.append(desktop)
    return commands, variables


async def _run(command: list[str], env: dict[str, str]) -> None:
    """Not on a worker thread: deliveries need those, and a slow command would take them all."""
    with suppress(OSError):
        process = await asyncio.create_subprocess_exec(*command, env=env, stdin=subprocess.DEVNULL)
        try:
            await asyncio.wait_for(process.wait(), _SECONDS)
        except TimeoutError:
            process.kill()


def desktop_command(message: str) -> list[str] | None:
    if sys.platform == "darwin":
        script = 'display notification (system attribute "COCKPIT_NOTIFY_MESSAGE") with title "Brenner Cockpit"'
        return ["osascript", "-e", script]
    return ["notify-send", "--", "Brenner Cockpit", message.replace("<", "‹")] if shutil.which("notify-send") else None
