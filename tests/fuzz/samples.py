"""Sound samples of each format, and the small lab that they belong to."""

import hashlib
import json
from functools import cache
from pathlib import Path

from cryptography import x509

from cockpit.lab.record.anchors import _OTS_OPENING
from tests.corpus.sources import INTERVIEW
from tests.corpus.test_formats import pdf
from tests.ledger import test_anchors as authority
from tests.protocol.building import sound_reply
from tests.support import THREAD, Cockpit

LETTER = """---
to: [RedForest, operator]
subject: "DELTA[x]: the café's cache"
ack_required: true
importance: high
extra: {a: [1, 2]}
---
It is the cache — naïve, but cheap to test.

```delta
{"operation": "ADD", "section": "hypothesis_slate", "payload": {"name": "Café", "claim": "It is cold."}}
```
"""
LOOSE_DELTA = """```delta
{operation: 'ADD', “section”: "hypotheses", // a comment
 "payload": {"name": "A "quoted" name", "claim": "Two
lines", "anchors": ["§1", inference,], third_alternative: True,},}
```
"""
PAGE = """<!doctype html><html><head><meta charset="utf-8"><title>Kilns &amp; cafés</title><style>p {}</style></head>
<body><h1>Kilns</h1><p>The café's <b>flue</b> was<br>cracked.</p><!-- no --><pre>a\n b</pre><ul><li>One</li></ul>
<table><tr><td>1</td><td>&#233;</td></tr></table><script>if (a < b) {}</script></body></html>
"""
CONTROL_MODE = """%begin 1 2 0\n%end 1 2 0\n%session-changed $0 a\n%output %1 a\\015\n%extended-output %1 0 : a
%begin 3 4 1\n%1|$0|Ann|T|L1|0|||100|36|2|3|77|1700000000|70|/dev/pts/1|a title\n%error 3 4 1\n%pause %1
%window-add @1\n%1|$0|Ann|T|L1|1|0||100|36|2|3|77|1700000000|70|/dev/pts/1|a title\n%exit\n"""
_EVENTS = [
    {"type": "task_started", "turn_id": "t1"},
    {"type": "user_message", "message": "Cockpit prompt p-00000000:\nWhy?"},
    {"type": "item_completed", "item": {"type": "UserMessage", "content": [{"text": "Why?"}]}},
    {"type": "function_call", "call_id": "c", "arguments": '{"cmd": "ls"}'},
    {"type": "task_complete", "last_agent_message": "Because.", "error": None},
]
_RECORDS = [{"timestamp": "2026-01-15T10:00:00Z", "type": "event_msg", "payload": one} for one in _EVENTS]
_RECORDS += [{"type": "compacted", "payload": {}}, {"type": "gemini", "id": "g", "content": [{"text": "Because."}]}]
TRANSCRIPT = "".join(json.dumps(record) + "\n" for record in _RECORDS)
_CALLS = {
    "Bash": {"command": "cat café.txt | wc -l"},
    "Edit": {"file_path": "a.py", "old_string": "a", "new_string": "b"},
    "Grep": {"pattern": "a", "path": ".", "glob": "*.py"},
    "WebFetch": {"url": "https://example.org/a"},
    "apply_patch": {"command": "*** Begin Patch\n*** Add File: a.txt\n+a\n*** End Patch"},
}
_AROUND = {"cwd": ".", "hook_event_name": "PostToolUse", "tool_response": {"stdout": "Exit code: 0", "content": ["a"]}}
TOOL_CALLS = [json.dumps({"tool_name": name, "tool_input": given} | _AROUND) for name, given in _CALLS.items()]


def loaded(text):
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


@cache
def trusted():
    return x509.load_pem_x509_certificates(Path("root.pem").read_bytes())


def make_lab(root):
    """Fills a lab, and writes to the current folder what the cockpit itself exports from it."""
    cockpit = Cockpit(root)
    cockpit.json("init", root)
    Path("talk.md").write_text(INTERVIEW)
    Path("passphrase").write_text("naïve horse battery\n")
    agents = ("--agent", "BlueLake=external:hypothesis_generator", "--agent", "RedForest=external:test_designer")
    cockpit.json("session", "start", "--thread-id", THREAD, "--question", "Why?", "--transcript", "talk.md", *agents)
    cockpit.say("BlueLake", sound_reply())
    cockpit.say("BlueLake", "The password is naïve-hunter2.", "A slip")
    cockpit.json("evidence", "add", "--type", "paper", "--title", "Cafés", "--source", "doi:1", "--supports", "H1")
    cockpit.json("evidence", "add-excerpt", "--evidence-id", "EV-001", "--text", "It is naïve.", "--verbatim")
    cockpit.json("capture", "The café's cache is cold on Mondays.")
    cockpit.json("workgroup", "join", "--member", "BlueLake")
    cockpit.json(
        "experiment", "record", "--test-id", "T1", "--exit-code", "0", "--stdout", "naïve", *_to("result.json")
    )
    cockpit.json("evidence", "export", *_to("evidence.json"))
    cockpit.json("memory", "export", "memories.jsonl")
    cockpit.json("key", "add", "recovery", "--passphrase-file", "passphrase", *_to("recovery"))
    cockpit.json("session", "publish")
    cockpit.json("ledger", "bundle", *_to("bundle.jsonl"))
    authority.certify(
        "tsa",
        authority.certify("middle", authority.certify("root", None, authority.CA), authority.CA),
        authority.STAMPING,
    )
    cockpit.json("anchor", "digest", "--request", "query")
    authority.stamp()
    cockpit.json("anchor", "digest", *_to("stamped"))
    Path("stamped.ots").write_bytes(_OTS_OPENING + hashlib.sha256(Path("stamped").read_bytes()).digest())
    cockpit.json("export", "archive.jsonl")
    cockpit.json("export", "locked", "--encrypt", "--passphrase-file", "passphrase")
    Path("artifact.md").write_text((root / "artifacts" / THREAD / "artifact.md").read_text())
    Path("artifact.json").write_text(json.dumps(cockpit.json("session", "compile")["artifact"]))
    Path("paper.pdf").write_bytes(pdf(["The flue is blocked, and the kiln is cold."], ["Slow cooling prevents it."]))
    Path("proof").write_text(proof := cockpit("prove", "1").out)
    Path("checkpoint").write_text(proof.partition("\n\n")[2])
    Path("key").write_text(cockpit("key", "show").out)
    Path("export.jsonl").write_text(cockpit("ledger", "export").out)


def _to(name):
    return "--out-file", name
