"""`make limits`: each limit at, just past and far past, by each way in. A refusal is quick and names the limit."""

import json
import shutil
import sys

import pytest

from cockpit.agents.prompt_events import TurnStarted
from cockpit.agents.prompts import Prompts
from cockpit.agents.roster import AgentAdded
from tests.limits.capped import MIB, TO_ACCEPT, TO_REFUSE, Capped, write
from tests.support import fence

# More than a refusal may hold in memory.
HUGE = 600 * MIB
REACHES = ("at", "past", "far")
pytestmark = pytest.mark.parametrize("reach", REACHES)


@pytest.fixture
def run(lab, thread, reach, tmp_path):
    yield Capped(lab.root, TO_ACCEPT if reach == "at" else TO_REFUSE)
    shutil.rmtree(tmp_path, ignore_errors=True)


def sized(reach, limit, far):
    return {"at": limit, "past": limit + 1, "far": far}[reach]


def _quoted(parts):
    return [json.dumps(one)[1:-1] if isinstance(one, str) else (json.dumps(one[0])[1:-1], one[1]) for one in parts]


def _taken_in(run, lab, sender, size):
    """What is refused is kept whole, with a note."""
    said = run.cockpit("session", "status")[1]
    for kept in (lab.mail / sender / "rejected").glob("*"):
        assert kept.name.endswith(".why.txt") or kept.stat().st_size >= size
    return said


def by_outbox(run, lab, thread, body):
    size = write(lab.mail / "BlueLake" / "outbox" / "a.md", *body).stat().st_size
    return _taken_in(run, lab, "BlueLake", size)


def by_file(run, lab, thread, body):
    size = write("a.md", *body).stat().st_size
    said = run.cockpit("mail", "send", "--sender", "BlueLake", "--body-file", "a.md")[1]
    assert (lab.root.parent / "a.md").stat().st_size == size
    return said


def by_standard_input(run, lab, thread, body):
    return run.cockpit("mail", "send", "--sender", "BlueLake", "--body-file", "-", stdin=body)[1]


def by_mcp(run, lab, thread, body):
    return run.tool("send_message", '{"body_md": "', *_quoted(body), '"}')


def _hire(lab, thread, profile):
    lab.ledger.append(AgentAdded(name="Ann", profile=profile, pane=True), actor="operator", thread=thread)


def by_hook(run, lab, thread, body):
    _hire(lab, thread, "claude")
    run.hook("Ann", '{"hook_event_name": "Stop", "last_assistant_message": "', *_quoted(body), '"}')
    return _taken_in(run, lab, "Ann", next((lab.mail / "Ann" / "signals").iterdir()).stat().st_size)


def _by_transcript(run, lab, thread, profile, record, started, stop=""):
    (lab.folder / "profiles").mkdir(exist_ok=True)
    (lab.folder / "profiles" / "claude.toml").write_text(f'extends = "claude"\n[replies]\nsource = "{profile}"\n')
    _hire(lab, thread, "claude")
    path = write("transcript.jsonl", *record).absolute()
    lab.ledger.append(TurnStarted(turn="t", transcript=str(path) * started), actor="Ann", thread=thread)
    if stop:
        run.hook("Ann", json.dumps({"hook_event_name": stop, "transcript_path": str(path)}))
    said = run.cockpit("session", "status")[1]
    return said + lab.ledger.fold(Prompts, thread).of("Ann").no_reply


def by_rollout(run, lab, thread, body):
    opening = '{"type": "event_msg", "payload": {"type": "task_complete", "turn_id": "t", "last_agent_message": "'
    return _by_transcript(run, lab, thread, "codex-rollout", [opening, *_quoted(body), '"}}\n'], True)


def by_gemini_chat(run, lab, thread, body):
    record = ['{"type": "gemini", "content": "', *_quoted(body), '"}\n']
    return _by_transcript(run, lab, thread, "gemini-chat", record, False, "Stop")


WAYS = pytest.mark.parametrize(
    "way", [by_outbox, by_file, by_standard_input, by_mcp, by_hook, by_rollout, by_gemini_chat]
)


def bodies(cockpit):
    return [one["body"] for one in cockpit.json("mail", "thread") if one["sender"] in ("BlueLake", "Ann")]


@WAYS
def test_a_message_is_4_mib(run, lab, cockpit, thread, reach, way):
    said = way(run, lab, thread, [("a", sized(reach, 4 * MIB, HUGE))])
    assert ("limit of 4 MiB" in said, list(map(len, bodies(cockpit)))) == (
        (False, [4 * MIB]) if reach == "at" else (True, [])
    )


def check_deltas(cockpit, reach, count, limit, said=""):
    compiled = cockpit.json("session", "compile")
    assert compiled["applied"] == (count if reach == "at" else 0)
    assert (f"limit of {limit}" in said + str(compiled["rejected"])) == (reach != "at")


def nested(reach):
    """The delta and its payload are two levels."""
    depth = sized(reach, 64, 1_000_000) - 2
    return [
        '{"operation": "ADD", "section": "anomalies", "payload": {"name": "a", "b": ',
        ("[", depth),
        ("]", depth),
        "}}",
    ]


@WAYS
def test_a_delta_nests_64_deep(run, lab, cockpit, thread, reach, way):
    way(run, lab, thread, ["```delta\n", *nested(reach), "\n```\n"])
    check_deltas(cockpit, reach, 1, 64)
    assert len(bodies(cockpit)) == 1


def test_a_delta_nests_64_deep_as_an_argument(run, cockpit, reach):
    check_deltas(cockpit, reach, 1, 64, run.tool("submit_deltas", '{"deltas": [', *nested(reach), "]}"))


def test_a_delta_nests_64_deep_when_injected(run, cockpit, reach):
    path = write("a.md", "```delta\n", *nested(reach), "\n```\n")
    assert ("limit of 64" in run.cockpit("delta", "inject", path, "--reason", "Why")[1]) == (reach != "at")


@pytest.mark.parametrize(
    ("name", "opening", "closing"),
    [
        ("a.json", '{"body": "a", "b": ', "}"),
        ("a.md", '---json\n{"b": ', "}\n---\na"),
        ("a.md", "---\nb: ", "\n---\na"),
    ],
)
def test_a_letter_nests_64_deep(run, lab, cockpit, reach, name, opening, closing):
    depth = sized(reach, 64, 100_000) - 1
    path = write(lab.mail / "BlueLake" / "outbox" / name, opening, ("[", depth), ("]", depth), closing)
    said = _taken_in(run, lab, "BlueLake", path.stat().st_size)
    assert ("limit of 64" in said, len(bodies(cockpit))) == (reach != "at", int(reach == "at"))


@pytest.mark.parametrize("command", ["reflex gate --file", "lint", "evidence import", "experiment post --result-file"])
def test_a_json_file_nests_64_deep(run, reach, command):
    # An item lies three levels deeper in an artifact than in its delta.
    depth = sized(reach, 64, 1_000_000) - 2 + 3 * (command == "lint")
    path = write("a.json", '{"tool_name": "a", "tool_input": {"b": ', ("[", depth), ("]", depth), "}}")
    assert ("limit of 64" in run.cockpit(*command.split(), path)[1]) == (reach != "at")


def test_a_hooks_payload_nests_64_deep(run, lab, cockpit, thread, reach):
    _hire(lab, thread, "claude")
    depth = sized(reach, 64, 1_000_000) - 1
    run.hook("Ann", '{"hook_event_name": "Stop", "last_assistant_message": "a", "b": ', ("[", depth), ("]", depth), "}")
    said = _taken_in(run, lab, "Ann", 2 * depth)
    assert ("limit of 64" in said, len(bodies(cockpit))) == (reach != "at", int(reach == "at"))


def many(reach):
    return [fence("ADD", "anomaly_register", name=f"n{number}") for number in range(sized(reach, 1000, 30_000))]


@WAYS
def test_a_message_holds_1000_deltas(run, lab, cockpit, thread, reach, way):
    way(run, lab, thread, ["".join(many(reach))])
    check_deltas(cockpit, reach, 1000, "1,000")
    assert len(bodies(cockpit)) == 1


def test_a_call_holds_1000_deltas(run, cockpit, reach):
    listed = ",".join(one.split("\n")[1] for one in many(reach))
    check_deltas(cockpit, reach, 1000, "1,000", run.tool("submit_deltas", f'{{"deltas": [{listed}]}}'))


def test_1000_deltas_are_injected(run, reach):
    said = run.cockpit("delta", "inject", write("a.md", "".join(many(reach))), "--reason", "Why")[1]
    assert ("limit of 1,000" in said) == (reach != "at")


@pytest.mark.parametrize("source", ["a.txt", "-"])
def test_a_prompt_is_1_mib(run, cockpit, reach, source):
    write("a.txt", text := ("a", sized(reach, MIB, HUGE)))
    status, said = run.cockpit("send", "--to", "BlueLake", "--file", source, stdin=[text] * (source == "-"))
    assert (status, "limit of 1 MiB" in said) == ((0, False) if reach == "at" else (2, True))
    assert any("a" * MIB in one["body"] for one in cockpit.json("mail", "thread")) == (reach == "at")


def test_a_corpus_file_is_256_mib(run, cockpit, reach):
    line = "The kiln cracked in the third firing, since nobody had checked.\n"
    lines, rest = divmod(size := sized(reach, 256 * MIB, HUGE), len(line))
    path = write("a.txt", (line, lines), ("a", rest))
    assert ("limit of 256 MiB" in run.cockpit("corpus", "add", path)[1], path.stat().st_size) == (reach != "at", size)
    assert bool(cockpit.json("corpus", "search", "--category", "document", "kiln")) == (reach == "at")


@pytest.mark.parametrize("way", ["roster", "flags", "add"])
def test_a_lab_has_128_agents(run, cockpit, reach, way):
    names = [f"A{number}" for number in range(sized(reach, 128, 5000) - 3)]
    start, before = ("session", "start", "--thread-id", "New", "--question", "Why?"), 3
    if way == "add":
        cockpit.json(*start, *(f"--agent={name}=external" for name in names[1:126][: len(names) - 1]))
        before, said = (
            len(cockpit.json("agent", "list")),
            run.cockpit("agent", "add", "--thread-id", "New", "--name", "Z")[1],
        )
    elif way == "flags":
        said = run.cockpit(*start, *(f"--agent={name}=external" for name in names))[1]
    else:
        said = run.cockpit(*start, "--roster", write("a.toml", *(f'[[agent]]\nname = "{one}"\n' for one in names)))[1]
    found = len(cockpit.json("agent", "list"))
    assert ("limit of 128" in said, found) == ((False, 128) if reach == "at" else (True, before))


@pytest.mark.parametrize("way", ["run", "record"])
def test_output_is_cut_at_64_mib(run, reach, way):
    """It is kept and not refused, so it has the larger cap."""
    run.cap, size = TO_ACCEPT, sized(reach, 64 * MIB, HUGE)
    program = f"import os\nfor done in range(0, {size}, {MIB}): os.write(1, b'a' * min({MIB}, {size} - done))"
    rest = ("--", sys.executable, "-c", program)
    rest = rest if way == "run" else ("--exit-code", "0", "--stdout-file", write("log", ("a", size)))
    assert run.cockpit("experiment", way, "--test-id", "T1", "--out-file", "out.json", *rest)[0] == 0
    result = json.loads((run.root.parent / "out.json").read_bytes())
    mark = result["stdout"][64 * MIB :]
    assert (result["stdout"][: 64 * MIB].count("a"), result["output_cut"], "64 MiB" in mark) == (
        64 * MIB,
        *[reach != "at"] * 2,
    )
