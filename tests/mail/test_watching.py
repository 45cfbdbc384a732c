"""The supervisor hears of mail at once, and finds it even when its watcher fails."""

import asyncio
import errno
import os

import pytest

from cockpit.mail import watch
from cockpit.mail.watch import MailWatch
from cockpit.supervisor.loop import Supervisor


class SilentObserver:
    """As on a network mount: every call succeeds, and no event ever comes."""

    def schedule(self, *_, **__):
        pass

    start = stop = schedule


async def assert_mail_is_found(crew):
    """By a supervisor in this process, with no command to take the mail in."""
    crew.run("Ann", "cat")
    crew.kill_supervisor()
    running = asyncio.create_task(Supervisor(crew.lab).run())
    try:
        async with asyncio.timeout(30):
            # Its first pass, which would find the file with no watcher and no rescan, runs here.
            await asyncio.sleep(0)
            dropped = crew.cockpit.drop("Ann", "a.md", "found")
            while dropped.exists():
                await asyncio.sleep(0.02)
    finally:
        running.cancel()
        await asyncio.wait([running])
    assert [path.read_text()[-5:] for path in (crew.lab.mail / "operator" / "inbox").iterdir()] == ["found"]


@pytest.mark.parametrize("number", [errno.EMFILE, errno.ENOSPC])
async def test_pitfall_watchers_run_out_silently(crew, monkeypatch, caplog, number):
    def exhausted(_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(watch.Observer, "start", exhausted)
    await assert_mail_is_found(crew)
    assert "Mail can't be watched" in caplog.text


async def test_pitfall_network_mounts_send_no_events(crew, monkeypatch):
    monkeypatch.setattr(watch, "Observer", SilentObserver)
    await assert_mail_is_found(crew)


async def test_a_working_watcher_reports_a_renamed_file_as_whole_also_after_a_burst(cockpit, lab, thread):
    arrived = asyncio.Event()
    mail = MailWatch(lab.mail, arrived.set)
    try:
        mail.rest_while(5000)
        cockpit.drop("BlueLake", "unheard.md", "hello")
        mail.rest_while(0)
        dropped = cockpit.drop("BlueLake", "a.md", "hello")
        assert arrived.is_set(), "what came while it rested is looked for at once"
        while not (renamed := mail.take_renamed()):
            arrived.clear()
            await asyncio.wait_for(arrived.wait(), 30)
        assert renamed == {dropped}
    finally:
        mail.close()
