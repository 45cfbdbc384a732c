"""Holds the ledger against what the agents and the operator themselves recorded."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import median

from tests.soak.person import THREADS

_MESSAGE = re.compile(r"message-\w+-\d+-\d+(?=:)")
# A fold keeps a little of each event, so memory can't be level to the byte.
_MEMORY_SLACK, _MEMORY_SLACK_MIB, _FILE_SLACK = 0.05, 2, 1


@dataclass
class Check:
    name: str
    counts: str = ""
    problems: list[str] = field(default_factory=list)


def journals(operator):
    return {
        name: [json.loads(line) for line in (operator.records / name / "journal").read_text().splitlines()]
        for name in operator.agents
    }


def _notes(journals, what):
    return [(name, note) for name, notes in journals.items() for note in notes if note["what"] == what]


def messages(operator, journals):
    """One that a kill cut off in the sending may be there or not, but never twice."""
    check = Check("messages")
    begun = {note["id"]: (name, note["body"]) for name, note in _notes(journals, "writing")}
    by_operator = {_MESSAGE.match(body)[0]: ("operator", body) for body in operator.mail}
    sent, begun = {note["id"] for _, note in _notes(journals, "wrote")} | by_operator.keys(), begun | by_operator
    entered = defaultdict(list)
    for event in map(json.loads, operator.cockpit("ledger", "export").out.splitlines()):
        if event["kind"] == "mail.sent" and event["body"]["source"] != "cockpit":
            token = _MESSAGE.match(body := event["body"]["body"])
            entered[token[0] if token else body[:60]].append((event["actor"], body))
    for token in sorted(sent | entered.keys()):
        if len(entered[token]) != 1:
            check.problems.append(f"{token} is in the ledger {len(entered[token])} times")
        elif entered[token] != [begun.get(token)]:
            check.problems.append(f"{token} is not as it was written: {entered[token]}")
    check.counts = f"{len(sent)} sent, {len(begun) - len(sent)} cut off by a kill"
    return check, entered


def deltas(operator, journals, entered):
    wanted = Counter(note["id"] for _, note in _notes(journals, "writing") if note["delta"] and note["id"] in entered)
    artifacts = [operator.cockpit.json("session", "compile", "--thread-id", thread)["artifact"] for thread in THREADS]
    applied = Counter(item["name"] for one in artifacts for item in one["sections"]["anomaly_register"])
    wrong = [f"{name} was applied {applied[name]} times" for name in wanted | applied if wanted[name] != applied[name]]
    return Check("deltas", f"{wanted.total()} written, over {operator.done['rounds'] + len(THREADS)} rounds", wrong)


def receipts(operator, journals):
    """A plain program gets a prompt without its id, so equal texts to one agent are counted together."""
    check, tally = Check("receipts"), Counter()
    prompts = [one for thread in THREADS for one in operator.run("queue", "list", "--all", "--thread-id", thread)]
    received = Counter((name, note["text"].rstrip()) for name, note in _notes(journals, "submit"))
    least, most = Counter(), Counter()
    for prompt in prompts:
        agent, text, status = prompt["agent"], prompt["text"].rstrip(), prompt["status"]
        if operator.kinds[agent] != "outbox":
            text = f"Cockpit prompt {prompt['prompt_id']}:\n{text}\nEnd of prompt."
        # Only a prompt that never arrived is resent. One that was set aside makes no claim either way.
        if prompt["set_aside"] and status != "delivered":
            status = "resent" if prompt["reason"].startswith("resent") else "set aside"
        tally[status] += 1
        least[agent, text] += status == "delivered"
        most[agent, text] += status in ("delivered", "set aside")
        if status in ("queued", "held", "uncertain"):
            check.problems.append(f"{prompt['prompt_id']} to {agent} was left {status}: {prompt['reason']}")
    for (agent, text), times in ((key, received[key]) for key in most.keys() | received.keys()):
        if not least[agent, text] <= times <= most[agent, text]:
            check.problems.append(f"{agent} got {text[:60]!r} {times} times; receipts say {least[agent, text]}")
    got = Counter((name, token) for name, text in received.elements() for token in re.findall(r"order-\d+-end", text))
    # Each of the operator's prompts came once, by resending if need be, unless it was sent to a dead agent.
    for prompt in prompts:
        if prompt["status"] == "failed" and "agent restart" in prompt["reason"]:
            got.update((prompt["agent"], token) for token in re.findall(r"order-\d+-end", prompt["text"]))
    for token, names in operator.prompts.items():
        check.problems += [f"{name} got {token} {got[name, token]} times" for name in names if got[name, token] != 1]
    check.counts = f"{len(prompts)} prompts: " + ", ".join(f"{count} {name}" for name, count in tally.most_common())
    return check


def dialogs(operator, journals):
    """Each key that a dialog got must be an answer that the operator gave to that very dialog."""
    check, allowed, keys = Check("dialogs"), operator.answers.copy(), _notes(journals, "keys")
    for _, note in keys:
        allowed[note["id"]] -= 1
        if allowed[note["id"]] < 0 or note["keys"] not in ("1", "2"):
            check.problems.append(f"{note['id']} got {note['keys'][:60]!r}")
    crossed = len({note["id"] for _, note in _notes(journals, "crossed")})
    check.counts = f"{len(_notes(journals, 'dialog'))} shown, {len(keys)} answered"
    check.counts += f", {crossed} opened with input already on its way"
    return check


def verify(operator):
    answer = json.loads(operator.cockpit("verify", "--json").out)
    problems = [] if answer.get("ok") else [str(one) for one in answer.get("problems") or [answer]]
    return Check("verify", f"{answer.get('events')} events", problems)


def flatness(samples):
    """The calm's last quarter against its second: in the first, a new process is still loading what it needs."""
    memory, files, shown = Check("memory"), Check("open files"), []
    for name in ("supervisor", "TUI", "tmux"):
        series, quarter = samples[name], len(samples[name]) // 4
        if not quarter or len({pid for pid, *_ in series}) > 1:
            memory.problems.append(f"the {name} did not live through the calm")
            continue
        parts = series[quarter : 2 * quarter], series[-quarter:]
        resident = median(mib for _, mib, _, _ in parts[0])
        early, late = (median(own for _, _, own, _ in part) for part in parts)
        # The least, since each call to tmux has a few open for a moment.
        few, more = (min(count for *_, count in part) for part in parts)
        shown.append((f"{name} {early:.1f} → {late:.1f}", f"{name} {few} → {more}"))
        if late - early > max(_MEMORY_SLACK * resident, _MEMORY_SLACK_MIB):
            memory.problems.append(f"the {name} grew by {late - early:.1f} MiB")
        if more - few > _FILE_SLACK:
            files.problems.append(f"the {name} has {more - few} more open")
    memory.counts, files.counts = ", ".join(one for one, _ in shown) + " MiB", ", ".join(one for _, one in shown)
    return memory, files


def faults(operator, journals, kills):
    """Nothing may end, or meet an error, except by a kill."""
    log = "".join(path.read_text() for path in operator.lab.run.glob("supervisor.log*"))
    logged = Counter(re.findall(r"^\d{4}-\S+ \S+ (.*)", log, re.MULTILINE))
    counts = ", ".join(f"{count} {name}" for name, count in sorted(kills.items()))
    counts = f"killed: {counts}; agents started {len(_notes(journals, 'start'))} times"
    return Check("faults", counts, [*operator.faults, *(f"the supervisor logged: {line}" for line in logged)])
