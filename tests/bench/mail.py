"""Mail: many writers at once, and the way from a dropped file to the screen."""

import os
import random
import subprocess
import sys
import time
from statistics import median, quantiles

from cockpit.lab.lab import Lab
from cockpit.mail import messages
from tests.bench.screen import new_thread, opened
from tests.support import THREAD

WRITERS, EACH = 8, 500
BODY = "A finding of ordinary length, with nothing in it to merge. " * 25
# Says when it is ready, starts on a line of input, and says when it is done.
WRITER = """
import os, pathlib, sys
root, name, way, count, body = pathlib.Path(sys.argv[1]), sys.argv[2], sys.argv[3], int(sys.argv[4]), sys.argv[5]
if way == "send":
    from cockpit.lab.lab import Lab
    from cockpit.mail.letters import Letter
    from cockpit.threads.mail import posting
    lab = Lab(root)
    write = lambda subject: posting.send(lab, name, Letter(body, subject, to=["Writer"]))
    write("Ready")
elif way == "append":
    from cockpit.lab.corpus.catalogue import DocumentText
    from cockpit.lab.lab import Lab
    lab = Lab(root)
    write = lambda subject: lab.ledger.append(DocumentText(text=body), actor=name)
    write("Ready")
else:
    box = root / ".cockpit/mail" / name / "outbox"
    def write(subject):
        (box / "draft.tmp").write_text(f"---\\nto: Writer\\nsubject: {subject}\\n---\\n{body}")
        os.rename(box / "draft.tmp", box / f"{subject}.md")
print(flush=True)
input()
for number in range(count):
    write(f"n{number:05d}")
print(flush=True)
"""


def run():
    for way, title in (("send", "each sending and syncing its own"), ("drop", "dropping files for the supervisor")):
        rate = _rate(way)
        yield f"messages a second from {WRITERS} writers, {title}", rate, None, "/s"
        yield "  time for 600 of them", 600 / rate * 1000, 1000, "ms"
    yield f"for scale: bare signed, synced appends a second from {WRITERS} writers", _rate("append"), None, "/s"
    yield from _to_the_screen()


def _rate(way):
    """From the signal to start until the last message is in the ledger and in its inbox."""
    cockpit, names = new_thread(f"mail-{way}"), [f"Agent{number}" for number in range(WRITERS)]
    lab = Lab(cockpit.root)
    for name in names:
        cockpit.json("agent", "add", "--name", name)
    if way == "drop":
        cockpit.json("agent", "add", "--name", "Pane", "--", "cat")
        cockpit.json("agent", "wait", "Pane")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, lab.root, name, way, str(EACH), BODY], **pipes)
        for name in names
    ]
    for writer in writers:
        writer.stdout.readline()
    start = time.perf_counter()
    for writer in writers:
        writer.stdin.write("\n")
    for writer in writers:
        assert writer.stdout.readline() == "\n"
    while any(any(os.scandir(lab.mail / name / "outbox")) for name in names):
        time.sleep(0.05)
    seconds = time.perf_counter() - start
    assert [writer.wait() for writer in writers] == [0] * WRITERS
    sent = [(one.sender, one.sent.subject) for one in messages.in_thread(lab, THREAD) if one.sent.subject[0] == "n"]
    if way == "append":
        assert sum(1 for _ in lab.ledger.read(kinds=["corpus.text"])) == WRITERS * (EACH + 1)
    else:
        assert len(sent) == len(set(sent)) == WRITERS * EACH <= len(os.listdir(lab.mail / "Writer" / "inbox"))
    assert cockpit.json("verify")["ok"]
    cockpit.json("down")
    return WRITERS * EACH / seconds


def _to_the_screen():
    """With a supervisor, which races the TUI for each file, and with the mail view open on 200 messages."""
    cockpit = new_thread("mail-screen")
    for number in range(200):
        cockpit.say("Writer", BODY, f"Note {number}")
    cockpit.json("agent", "add", "--name", "Pane", "--", "sh", "-c", "echo pane-ready; exec cat")
    with opened(cockpit.root) as app:
        app.until("pane-ready", 0)
        app.key("m", "Note 199")
        app.rest(1)
        # The second waits half a second by design, in case its writer has more to add.
        ways = ("renamed into", cockpit.drop, 100), ("written straight into", _in_place(cockpit), None)
        for title, put, target in ways:
            delays = []
            for number in range(40):
                token, since = f"{title[0]}token{number}x", time.perf_counter()
                put("Writer", f"{token}.md", f"{token}\n\n{BODY}")
                delays.append(app.until(token, since))
                app.rest(random.uniform(0.15, 0.3))
            yield f"a file {title} an outbox, to the screen", median(delays), target, "ms"
            yield "  its 95th percentile", quantiles(delays, n=20)[-1], None, "ms"
    cockpit.json("down")


def _in_place(cockpit):
    return lambda sender, name, text: (cockpit.root / ".cockpit/mail" / sender / "outbox" / name).write_text(text)
