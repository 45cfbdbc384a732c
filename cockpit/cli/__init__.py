"""The `cockpit` command. Each noun has a module, which is imported only when it is called."""

import os
import sys

from cockpit import __version__, leave_ascii

# Heading -> command -> (its module, what it does)
COMMANDS = {
    "Start": {
        "demo": ("setup", "Watch scripted agents find and cure a real bug"),
        "init": ("setup", "Make a lab in this folder"),
        "doctor": ("setup", "Check tmux, the agent CLIs and the lab"),
        "handbook": ("handbook", "Read about the method, and look up a term"),
        "completion": ("completion", "Make Tab complete commands, threads and agents in your shell"),
    },
    "The main job": {
        "ask": ("ask", "Go from a question to a tested answer, with its fix"),
        "session": ("session", "Start, watch, advance, publish, export and stop a thread"),
        "send": ("agents.send", "Prompt some agents, or all"),
        "approvals": ("agents.approvals", "See and answer what agents ask permission for"),
        "lint": ("lint", "Check a thread's artifact, or an artifact file"),
        "corpus": ("corpus", "Add documents; search them, mail, artifacts and memories"),
        "down": ("setup", "Stop the lab's agents, supervisor and tmux server"),
    },
    "Agents": {
        "agent": ("agents.agent", "Add, list, wait for, attach to, restart and remove agents"),
        "reflex": ("reflex", "See and try the Gate and the other routine judgments"),
        "queue": ("agents.queue", "See, edit, cancel, release and resend prompts"),
        "mail": ("mail.messages", "Send, read, acknowledge, search and import messages"),
        "channel": ("mail.channel", "Post to standing lists of agents, and read them"),
        "reservation": ("mail.reservation", "Say who is working on which files"),
        "mcp": ("mcp", "Serve the lab's tools to an agent over MCP"),
        "workgroup": ("workgroup", "Share findings in a bounded context; hand work over"),
        "copy": ("agents.copy", "Run a command in an agent's copy of the project"),
        "worktree": ("agents.worktree", "Review and clean up agents' git worktrees"),
        "host": ("agents.host", "List the hosts of a shared lab, and what each allows"),
        "prompt": ("prompt", "Print a kickoff, from your own template if you like"),
        "tmux": ("setup", "Run tmux on the lab's server"),
    },
    "Research": {
        "hypothesis": ("research.hypothesis", "Create, refine, kill and validate hypotheses"),
        "test": ("research.test", "Record a test's result and bind it to hypotheses"),
        "assumption": ("research.registers", "Challenge, verify and falsify assumptions"),
        "anomaly": ("research.registers", "Resolve, defer and build on anomalies"),
        "critique": ("research.registers", "Raise and answer critiques"),
        "evidence": ("research.evidence", "Keep the sources that items cite"),
        "excerpt": ("research.excerpt", "Pick cited passages for a kickoff"),
        "experiment": ("research.experiment", "Run a test's command and share its result"),
        "prediction": ("research.prediction", "Lock a prediction before its evidence"),
    },
    "The method": {
        "coach": ("method.coach", "Get one hint; check hypotheses; start from a template"),
        "loop": ("method.operator", "Walk a hypothesis through four operators, step by step"),
        "operator": ("method.operator", "Read the operator cards, and send one as a prompt"),
        "confound": ("method.confound", "Guess a hypothesis's confounds, and raise them"),
        "scale": ("method.scale", "Work out assumptions' calculations, with units"),
        "debate": ("method.debate", "Have agents argue an item in turns"),
        "tribunal": ("method.debate", "Put an item before the four personas, or one"),
    },
    "Memory": {
        "memory": ("memory", "Keep, find, promote and export what the lab has learned"),
        "capture": ("memory", "Keep a memory, a task or a reasoning checkpoint"),
        "list-recent": ("memory", "List the newest memories"),
        "pending-tasks": ("memory", "List the open tasks"),
        "update-task": ("memory", "Move or reassign a task"),
        "session-context": ("memory", "Print what an agent needs to take up its work"),
        "reasoning": ("reasoning", "List an agent's reasoning checkpoints"),
        "verify-reasoning": ("reasoning", "Check an agent's chain of checkpoints"),
    },
    "Instruments": {
        "score": ("judging.score", "Score a thread out of 120, with each role's rubric"),
        "feedback": ("judging.score", "Give the three changes worth most, and send them"),
        "next-test": ("judging.contest", "Rank the open tests by what they would teach"),
        "prior": ("judging.contest", "See and set the priors behind that ranking"),
        "arena": ("judging.contest", "Compare rival hypotheses on the tests they share"),
        "confidence": ("judging.contest", "See how results have moved each hypothesis"),
        "what-if": ("judging.contest", "See how the open tests could move them"),
        "calibration": ("judging.contest", "Hold locked predictions against what happened"),
        "leaderboard": ("judging.score", "Rank threads, and agents by role"),
        "program": ("judging.program", "Group threads under one goal, with a dashboard"),
    },
    "Stepping in": {
        "delta": ("research.delta", "List, exclude and inject deltas; edit or kill any item"),
        "comment": ("research.comment", "Gather review comments, and send them to the authors"),
        "undo": ("research.delta", "Take back the last change made by a command"),
        "redo": ("research.delta", "Put it back"),
        "rules": ("rules", "Turn your corrections into tested, signed rules"),
        "intervention": ("research.delta", "List the times the operator stepped in"),
    },
    "The record": {
        "blame": ("history", "Trace an item's fields to the messages that wrote them"),
        "verify": ("record.ledger", "Check the ledger, or a report, export, artifact or proof"),
        "prove": ("record.ledger", "Print a proof that an event is in the ledger"),
        "ledger": ("record.ledger", "Print the ledger, its checkpoints, or a proof of one thread"),
        "seal-epoch": ("record.ledger", "Sign a checkpoint of the ledger now"),
        "list-epochs": ("record.ledger", "List the sealed epochs"),
        "anchor": ("record.anchor", "Have an outside witness date a checkpoint"),
        "key": ("record.key", "Show, approve, rotate, revoke and recover the lab's keys"),
        "store": ("record.store", "See where the ledger is; move it to PostgreSQL and back"),
        "export": ("record.ledger", "Back the whole lab up to one file, plain or encrypted"),
        "import": ("record.ledger", "Make a lab from such a file"),
        "redact": ("record.redact", "Remove a secret for good; every proof still holds"),
        "retention": ("record.redact", "Let old mail, prompts and output expire"),
    },
}
# What `--help` shows. It fits a screen of 80 by 24.
FIRST_STEPS = {
    "From a question to a tested answer": {
        "ask": "Find a fault's cause, and test its fix",
        "session answer": "Read the answer; --apply applies its fix",
        "session reproduce": "Run a report's deciding tests again",
        "verify": "Check a report's signature, or the whole ledger",
    },
    "While agents work": {
        "session status": "See who has answered; --watch waits for all",
        "send": "Prompt some agents, or all",
        "approvals": "See and answer what agents ask permission for",
        "down": "Stop the agents",
    },
    "To begin": {name: COMMANDS["Start"][name][1] for name in ("demo", "doctor")},
}


def main(argv: list[str] | None = None) -> int:
    if argv is None:
        leave_ascii()
    if "_ARGCOMPLETE" in os.environ:
        from cockpit.cli.completion import complete

        complete()
    arguments = sys.argv[1:] if argv is None else argv
    if arguments in (["--help"], ["-h"], ["help"]):
        print(overview(every=arguments == ["help"]))
        return 0
    if arguments == ["--version"]:
        print(f"cockpit {__version__}")
        return 0
    from cockpit.cli.dispatch import dispatch

    return dispatch(arguments)


def overview(*, every: bool = False) -> str:
    groups = {title: {name: one[1] for name, one in group.items()} for title, group in COMMANDS.items()}
    lines = ["usage: cockpit [COMMAND] [--lab DIR] [--thread-id T] [--json]", ""]
    lines += ["With no command it opens the cockpit, where you can do the whole job."]
    for title, commands in (groups if every else FIRST_STEPS).items():
        lines += ["", f"{title}:", *(f"  {name:<18}{summary}" for name, summary in commands.items())]
    more = [] if every else ["`cockpit help` lists the rest: agents, mail, research, memory, the ledger."]
    return "\n".join([*lines, "", *more, "`cockpit COMMAND --help` tells more about one."])
