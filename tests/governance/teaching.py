"""The steps of the loop, as commands."""

ADA = ("--approver", "human:ada")
GROUP = ("--approver", "mission_group:qa")
REASON = "Always name a control."
# Follows the rule if its prompt holds it. A shell, since that starts quickly.
PUPIL = ("--", "sh", "-c", "grep -q 'name a control' && echo 'with a control' || echo 'as it was'")


def correct(cockpit, count=3, *flags, tag="control", reason=REASON):
    texts = ("--draft-text", "Run it.", "--final-text", "Run it with a control.")
    return [cockpit.json("rules", "override", *texts, "--reason", reason, "--tag", tag, *flags) for _ in range(count)]


def candidate(cockpit, *flags, **about):
    correct(cockpit, 3, *flags, **about)
    (rule,) = cockpit.json("rules", "dream")
    return rule["id"]


def decide(cockpit, rule, verdict, *flags):
    return cockpit.json("rules", "dawn", "--decide", f"{rule}:{verdict}", *(flags or ADA))


def promoted(cockpit, *flags, **about):
    return decide(cockpit, candidate(cockpit, *flags, **about), "promote")["id"]


def attest(cockpit, held_in=0.5, held_out=0, status=0):
    return cockpit.json("rules", "attest", "--delta-in", held_in, "--delta-out", held_out, *ADA, status=status)


def released(cockpit, *flags, **about):
    rule = promoted(cockpit, *flags, **about)
    attest(cockpit)
    cockpit.json("rules", "release", *ADA)
    return rule


def refused(cockpit, lab, *words, status=1):
    """The error's code, having checked that nothing was recorded."""
    head = lab.ledger.head()
    error = cockpit.error("rules", *words, status=status)
    assert lab.ledger.head() == head
    return error["code"]


def kickoff(cockpit, lab, thread, role="test_designer"):
    from cockpit.agents.prompts import Prompts

    cockpit.json("session", "start", "--thread-id", thread, "--question", "Why?", "--agent", f"Amber=external:{role}")
    return lab.ledger.fold(Prompts, thread).of("Amber").sent[0].to_json()
