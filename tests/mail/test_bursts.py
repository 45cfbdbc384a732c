"""Thousands of files, from real writers, taken in by real readers that are killed as they go."""

import os
import signal
import subprocess
import sys
from collections import Counter

from cockpit.mail import messages, outbox
from cockpit.threads.intake import take_in
from tests.support import wait_for

WRITERS, EACH = ("BlueLake", "RedForest", "Stranger", "Other"), 500
# Every file has one body. Each fiftieth is written in place, in two parts, with the others dropped in between.
WRITER = """
import os, sys
box, slow = sys.argv[1], None
os.makedirs(box, exist_ok=True)
for number in range(int(sys.argv[2])):
    head = f"---\\nsubject: n{number}\\n---\\nthe same "
    if number % 50 == 0 and sys.platform == "linux":
        slow = open(f"{box}/{number}.md", "w")
        print(head, end="", file=slow, flush=True)
        continue
    with open(f"{box}/draft.tmp", "w") as file:
        file.write(head + "words")
    os.rename(f"{box}/draft.tmp", f"{box}/{number}.md")
    if slow and number % 50 == 49:
        slow.write("words")
        slow.close()
"""
# Two readers at a time, with no watcher. Each is killed, wherever it is, a moment after it has made some progress.
READERS = """
import os, pathlib, random, signal, sys, time
from cockpit.lab.lab import Lab
from cockpit.threads.intake import Intake

def reader():
    if pid := os.fork():
        return pid
    intake = Intake(Lab(pathlib.Path(sys.argv[1])))
    while True:
        if intake.run(most=100).count:
            os.write(told, b".")
        time.sleep(0.02)

progress, told = os.pipe()
readers = [reader(), reader()]
while os.read(progress, 99):
    time.sleep(random.uniform(0.02, 0.2))
    for pid in readers:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
    print("killed", flush=True)
    readers = [reader(), reader()]
"""


def test_a_burst_with_slow_writers_and_killed_readers_loses_nothing_and_doubles_nothing(lab, thread):
    boxes = [lab.mail / name / "outbox" for name in WRITERS]
    command = [sys.executable, "-c", READERS, lab.root]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as readers:
        try:
            writers = [subprocess.Popen([sys.executable, "-I", "-S", "-c", WRITER, box, str(EACH)]) for box in boxes]
            assert [writer.wait() for writer in writers] == [0] * len(WRITERS)
            wait_for(lambda: not any(name[0] != "." for box in boxes for name in os.listdir(box)), 240)
        finally:
            os.killpg(readers.pid, signal.SIGKILL)
        assert readers.stdout.read().count(b"killed") >= 3
    take_in(lab)
    taken = [one for one in messages.in_thread(lab, thread) if one.sent.source == "file"]
    assert Counter((one.sender, one.sent.subject, one.sent.body) for one in taken) == Counter(
        (name, f"n{number}", "the same words") for name in WRITERS for number in range(EACH)
    )
    assert {one.sender for one in taken if one.sent.off_roster} == {"Stranger", "Other"}
    assert (len(list(lab.mail.glob("operator/inbox/*.md"))), outbox.rejected(lab.mail)) == (len(taken), [])
