"""The rules demo's scripted agent. It leaves the control out of a test unless a rule in its prompt asks for one."""

import json
import os
import re
import sys

from cockpit.demo.agent import Terminal
from cockpit.demo.script import Script

CONTROL = "Also run a known positive control."
_RULE = re.compile(r"^- \[cap_\w+\] .*positive control", re.MULTILINE)


class Pupil(Script):
    def reply(self, prompt: str) -> str:
        if recalled := re.search(r"RECALL: rule (\w+)", prompt):
            return f"I have stopped following {recalled[1]}."
        control = f" {CONTROL}" if _RULE.search(prompt) else ""
        if draft := re.search(r"^# The draft\n\n(.*)", prompt, re.MULTILINE):
            return draft[1] + control
        if "# How to answer" not in prompt:
            return "NO DELTAS"
        payload = {
            "name": "Warm the cache",
            "procedure": f"Build twice, and time the second build.{control}",
            "discriminates": "A cold cache against a slow compiler",
            "expected_outcomes": {},
            "potency_check": control.strip() or "None.",
        }
        delta = {"operation": "ADD", "section": "discriminative_tests", "target_id": None, "payload": payload}
        return f"```delta\n{json.dumps(delta)}\n```"


if __name__ == "__main__":
    if sys.argv[1:]:
        name = os.environ["COCKPIT_AGENT"]
        Terminal(name, sys.argv[1], 0, Pupil(name)).run()
    else:
        print(Pupil("").reply(sys.stdin.read()))
