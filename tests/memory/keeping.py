"""What the tests of memory share."""

from tests.support import fence
from tests.threads.acting import AGENTS

COLD = {
    "claim": "The compiler cache is cold on every run",
    "mechanism": "The cache key includes a timestamp, so no object file is reused",
}
COLD_AGAIN = {
    "claim": "Compiler cache misses cause the slow build",
    "mechanism": "A timestamp in the cache key prevents reuse of cached objects",
}
DISK = {"claim": "The runner's disk is throttled", "mechanism": "Burst credits run out, so every write waits"}


def keep(cockpit, text, *flags, by="BlueLake"):
    return cockpit.json("capture", text, "--agent", by, *flags)["id"]


def statuses(cockpit):
    return {one["id"]: one["status"] for one in cockpit.json("memory", "list", "--all")}


def context(cockpit, agent="BlueLake", *flags):
    return cockpit.json("session-context", "--agent", agent, *flags)["text"]


def propose(fields, alias=None, name="Again", **more):
    return fence("ADD", "hypothesis_slate", alias, name=name, **fields, **more)


def kill_the_cache(cockpit):
    """H1, killed by T1; and H2, alive."""
    cockpit.say("BlueLake", propose(COLD, name="Cold cache") + propose(DISK, name="Slow disk"))
    outcomes = {"H1": "faster", "H2": "the same"}
    cockpit.say("RedForest", fence("ADD", "tests", name="Warm it", procedure="Time it.", expected_outcomes=outcomes))
    cockpit.json("test", "execute", "T1", "--result", "No faster when warm", "--potency-pass")
    cockpit.json("hypothesis", "kill", "H1", "--test", "T1", "--reason", "A warm build took as long")


def publish(cockpit):
    return cockpit.json("session", "publish", "--reason", "A test.")["memories"]


def next_thread(cockpit, *flags, question="Why did the nightly build get slow?", name="RS-20260201-again"):
    """Closes any open thread, and starts another with the same agents."""
    cockpit("session", "close")
    cockpit.json("session", "start", "--thread-id", name, "--question", question, *AGENTS, *flags)
    return name


def prompts(cockpit, purpose, agent="BlueLake"):
    """In the open thread."""
    thread = cockpit.json("session", "status")["thread_id"]
    sent = cockpit.json("queue", "list", "--all", "--agent", agent)
    return [one["text"] for one in sent if (one["purpose"], one["thread_id"]) == (purpose, thread)]
