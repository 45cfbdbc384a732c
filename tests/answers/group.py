"""A small faulty project, and scripted external agents that answer `cockpit ask` about it."""

import difflib
import json
import os
import re
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

from tests.support import fence, run_here

QUESTION = "Why is the total wrong?"
PASS = "I tried, and found nothing. NO DELTAS"
TOTAL = '''"""Adds up prices."""

RATE = 1
LABEL = "total"


def total(prices):
    return sum(prices[1:]) * RATE


def describe(prices):
    return f"{LABEL}: {total(prices)}"
'''
FILES = {
    "shop.py": TOTAL,
    "check.py": "import shop\n\nassert shop.total([11, 12, 14]) == 37\n",
    "test_shop.py": (
        "import unittest\n\nimport shop\n\n\nclass Shop(unittest.TestCase):\n"
        "    def test_empty(self):\n        self.assertEqual(shop.total([]), 0)\n\n"
        '    def test_label(self):\n        self.assertEqual(shop.describe([]), "total: 0")\n'
    ),
    ".gitignore": "__pycache__/\n",
}
CHECK, GUARD = "python3 -S check.py", "python3 -S -m unittest -v"
SLICE = {
    "name": "The first price is skipped",
    "claim": "The slice prices[1:] in total leaves out the first price.",
    "mechanism": "The sum starts at the second element of the list.",
    "anchors": ["shop.py:8"],
}
RATE = {"name": "Wrong rate", "claim": "The constant RATE scales every amount wrongly.", "mechanism": "It multiplies."}


def git(root, *arguments):
    who = ["-c", "user.name=dev", "-c", "user.email=dev@example.org", "-c", "gc.auto=0"]
    return subprocess.run(["git", "-C", root, *who, *arguments], check=True, capture_output=True, text=True).stdout


def make_project(root, files=FILES, *, in_git=True):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
        (root / name).chmod(0o755 if text.startswith("#!") else 0o644)
    if in_git:
        git(root, "init", "-q")
        git(root, "add", "-A")
        git(root, "commit", "-qm", "Start")
    os.chdir(root)
    return root


def diff(path, *pairs):
    """A unified diff of a file in the current folder, with each old text replaced by the new one after it."""
    before = after = Path(path).read_text() if Path(path).exists() else ""
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in after, old
        after = after.replace(old, new, 1)
    source = f"a/{path}" if before else "/dev/null"
    return "".join(difflib.unified_diff(before.splitlines(True), after.splitlines(True), source, f"b/{path}"))


def true_fix():
    return diff("shop.py", "prices[1:]", "prices")


def hypothesis(story=SLICE, **fields):
    return fence("ADD", "hypothesis_slate", **story | fields)


def offered_test(command, checks, **fields):
    return fence("ADD", "discriminative_tests", **{"name": "A test", "command": command, "checks": checks} | fields)


class Group:
    """Each agent's script is its replies in order; after them it has nothing to add. None is silence.

    A reply may be a function of the prompt. `challenge` is the script for challenges, whoever gets them.
    """

    def __init__(self, root, *, challenge=(), **scripts):
        self.root = root
        self.scripts = {name: list(script) for name, script in ({"Ann": [], "Bob": []} | scripts).items()}
        self.challenge = list(challenge)
        self.prompts = []
        self._seen = set()

    @property
    def flags(self):
        return [word for name in self.scripts for word in ("--agent", f"{name}=external")]

    @property
    def challenges(self):
        return [(name, text) for name, text in self.prompts if "you are to challenge" in text]

    def ask(self, *flags, check=CHECK):
        return self.run("ask", QUESTION, *self.flags, *(["--check", check] if check else []), *flags)

    def run(self, *words):
        """Run a command while the agents answer, and return its JSON. Its status is in `status`."""
        with self.answering():
            ran = run_here(*words, "--json")
        self.status, self.progress = ran.status, ran.err
        return json.loads(ran.out)

    def text(self):
        return " ".join(run_here("session", "answer").out.split())

    @contextmanager
    def answering(self):
        done, failures = threading.Event(), []

        def serve():
            try:
                while not done.wait(0.01):
                    self.answer_waiting()
            except Exception as error:
                failures.append(error)

        (thread := threading.Thread(target=serve)).start()
        try:
            yield
        finally:
            done.set()
            thread.join()
        assert failures == []

    def answer_waiting(self):
        for name, script in self.scripts.items():
            box = self.root / ".cockpit" / "mail" / name
            for path in sorted(set((box / "inbox").glob("[!.]*.md")) - self._seen):
                self._seen.add(path)
                self.prompts.append((name, text := path.read_text()))
                replies = self.challenge if "you are to challenge" in text else script
                reply = replies.pop(0) if replies else PASS
                if (reply := reply(text) if callable(reply) else reply) is not None:
                    (box / "outbox" / "reply.tmp").write_text(reply)
                    (box / "outbox" / "reply.tmp").rename(box / "outbox" / f"{path.stem}.md")


def copy_in(prompt):
    return Path(re.search(r"It is (/\S+)\. Edit", prompt)[1])
