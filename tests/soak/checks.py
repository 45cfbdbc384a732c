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
        name: [json.loads(line) for line in (operator.records / name / "journal").read_text().split("\n")[:-1]]
        for name in operator.agents
    }


def notes(journals, what):
    return [(name, note) for name, journal in journals.items() for note in journal if note["what"] == what]


def token_of(body):
    return found[0] if (found := _MESSAGE.match(body)) else body[:60]


def messages(operator, journals):
    """One that a kill cut off may be absent, or lack its later parts, but is never there twice."""
    check = Check("messages")
    begun = {note["id"]: (name, note["parts"]) for name, note in notes(journals, "writing")}
    by_operator = {token_of(body): ("operator", [body]) for body in operator.mail}
    sent, begun = {note["id"] for _, note in notes(journals, "wrote")} | by_operator.keys(), begun | by_operator
    entered = defaultdict(list)
    for event in map(json.loads, operator.cockpit("ledger", "export").out.splitlines()):
        if event["kind"] == "mail.sent" and event["body"]["source"] != "cockpit":
            entered[token_of(body := event["body"]["body"])].append((event["actor"], body))
    for token in sorted(sent | entered.keys()):
        author, parts = begun.get(token, ("", []))
        lengths = [len(parts)] if token in sent else range(1, len(parts) + 1)
        if len(entered[token]) != 1:
            check.problems.append(f"{token} is in the ledger {len(entered[token])} times")
        elif entered[token][0] not in [(author, "\n\n".join(parts[:length])) for length in lengths]:
            check.problems.append(f"{token} is not as it was written: {entered[token]}")
    check.counts = f"{len(sent)} sent, {len(begun) - len(sent)} cut off by a kill"
    check.counts += f"; {sum(len(parts) > 1 for _, parts in begun.values())} in several parts"
    check.counts += "".join(f", {len(notes(journals, what))} {what}s" for what in ("background task", "inner CLI"))
    return check, entered


def deltas(operator, journals, entered):
    wanted = Counter(note["id"] for _, note in notes(journals, "writing") if note["delta"] and note["id"] in entered)
    artifacts = [operator.cockpit.json("session", "compile", "--thread-id", thread)["artifact"] for thread in THREADS]
    applied = Counter(item["name"] for one in artifacts for item in one["sections"]["anomaly_register"])
    wrong = [f"{name} was applied {applied[name]} times" for name in wanted | applied if wanted[name] != applied[name]]
    return Check("deltas", f"{wanted.total()} written, over {operator.done['rounds'] + len(THREADS)} rounds", wrong)


def receipts(operator, journals):
    """A plain program gets a prompt without its id, so equal texts to one agent are counted together."""
    check, tally = Check("receipts"), Counter()
    prompts = [one for thread in THREADS for one in operator.run("queue", "list", "--all", "--thread-id", thread)]
    received = Counter((name, note["text"].rstrip()) for name, note in notes(journals, "submit"))
    limited = Counter((name, note["text"].rstrip()) for name, note in notes(journals, "limited"))
    least, most = Counter(), Counter()
    for prompt in prompts:
        agent, text, status = prompt["agent"], prompt["text"].rstrip(), prompt["status"]
        if operator.kinds[agent] != "outbox":
            text = f"Cockpit prompt {prompt['prompt_id']}:\n{text}\nEnd of prompt."
        # Only a prompt that never arrived is resent. One that was set aside makes no claim either way.
        if prompt["set_aside"] and status != "delivered":
            status = "resent" if prompt["reason"].startswith("resent") else "set aside"
        tally[status] += 1
        # One that met a usage limit is not sent again if its round is over. For the operator's, see below.
        least[agent, text] += status == "delivered" and not limited[agent, text]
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
    refused = {(name, token) for name, text in limited for token in re.findall(r"order-\d+-end", text)}
    for token, names in operator.prompts.items():
        for name in names:
            may_be_stale = (name, token) in refused and operator.rounds_before[token] < operator.done["rounds"]
            if got[name, token] > 1 or not (got[name, token] or may_be_stale):
                check.problems.append(f"{name} got {token} {got[name, token]} times")
    check.counts = f"{len(prompts)} prompts: " + ", ".join(f"{count} {name}" for name, count in tally.most_common())
    check.counts += f"; {limited.total()} met a usage limit, and {len(limited.keys() & received.keys())} came again"
    return check


def dialogs(operator, journals):
    """Each key that a dialog got must be an answer that the operator gave to that very dialog."""
    check, allowed, keys = Check("dialogs"), operator.answers.copy(), notes(journals, "keys")
    for _, note in keys:
        allowed[note["id"]] -= 1
        if allowed[note["id"]] < 0 or note["keys"] not in ("1", "2"):
            check.problems.append(f"{note['id']} got {note['keys'][:60]!r}")
    crossed = len({note["id"] for _, note in notes(journals, "crossed")})
    check.counts = f"{len(notes(journals, 'dialog'))} shown, {len(keys)} answered"
    check.counts += f", {crossed} opened with input already on its way"
    return check


def verify(operator):
    answer = json.loads(operator.cockpit("verify", "--json").out)
    problems = [] if answer.get("ok") else [str(one) for one in answer.get("problems") or [answer]]
    return Check("verify", f"{answer.get('events')} events", problems)


def flatness(samples):
    """The calm's last quarter against its second: in the first, a new process is still loading what it needs."""
    memory, files, shown = Check("memory"), Check("open files"), []
    for name in ("supervisor", "restarter", "TUI", "tmux"):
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
    deaths = sum(logged.pop(line) for line in list(logged) if "ended unasked" in line)
    if deaths > (killed := kills["supervisor"] + kills["supervisor's window"] + kills["tmux"]):
        operator.faults.append(f"the supervisor died {deaths} times, and was killed {killed} times")
    counts = ", ".join(f"{count} {name}" for name, count in sorted(kills.items()))
    counts = f"{counts}; agents started {len(notes(journals, 'start'))} times"
    return Check("faults", counts, [*operator.faults, *(f"the supervisor logged: {line}" for line in logged)])
