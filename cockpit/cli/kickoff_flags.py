"""The flags that describe a thread and its roster, for the commands that start or compose one."""

from cockpit.cli.framework import Call, arg, flag, names, path, positive, seconds, warn
from cockpit.lab.files import MIB, read_text
from cockpit.threads import compose, roster_file
from cockpit.threads.events import ThreadOpened
from cockpit.threads.roster_file import Member
from corpus.decoding import unix_lines

ROSTER = (
    arg("--agent", "an agent to start; repeat it", action="append", default=[], metavar="NAME=PROFILE:ROLE"),
    arg("--roster", "a roster file", type=path, metavar="FILE"),
    names("--to", "only these agents; one that nothing else describes is external"),
    arg("--role-map", "set roles", default="", metavar="NAME=ROLE,…"),
    flag("--worktrees", "give each agent a git worktree and branch"),
)
KICKOFF = (
    arg("--context", "what is already known", default=""),
    arg("--excerpt-file", "source material to put in the kickoff", type=path, metavar="FILE"),
    arg("--excerpt", "or take it from the corpus: sections (58,78), tag:NAME, or a query", default="", metavar="WHAT"),
    arg("--template", "your own kickoff template", type=path, metavar="FILE"),
    flag("--unified", "give everyone the same brief, not a role's"),
)
POLICY = (
    arg("--rounds", "advance unattended, up to this round", type=positive, metavar="N"),
    arg("--deadline", "the time that a round may take, such as 10m", type=seconds, metavar="TIME"),
)


def members(call: Call) -> list[Member]:
    """Empty if no flag names anyone. A roster file may turn --unified on."""
    args, listed = call.args, []
    if args.roster:
        file = roster_file.read_roster(args.roster)
        listed, args.unified = file.agent, getattr(args, "unified", False) or file.unified
    listed += map(roster_file.from_flag, args.agent)
    return with_worktrees(
        call, roster_file.with_roles(listed, args.to, args.role_map, unified=getattr(args, "unified", False))
    )


def with_worktrees(call: Call, listed: list[Member]) -> list[Member]:
    for member in listed:
        member.worktree |= call.args.worktrees and member.profile != "external"
    return listed


def opening(call: Call) -> ThreadOpened:
    args = call.args
    opened = ThreadOpened(
        question=args.question.strip(),
        context=args.context.strip(),
        excerpt=unix_lines(read_text(args.excerpt_file, MIB, "a prompt")) if args.excerpt_file else "",
        template=compose.read_template(args.template) if args.template else "",
        unified=args.unified,
    )
    for file, text in ((args.excerpt_file, opened.excerpt), (args.template, opened.template)):
        if file and not text.strip():
            warn(f"{file} is empty, so it adds nothing to the kickoff.")
    if args.excerpt.strip():
        from cockpit.cli.research.excerpt import built
        from cockpit.threads.citing.excerpts import request_for

        opened.excerpt = f"{opened.excerpt}\n\n{built(call, request_for(args.excerpt)).markdown()}".lstrip("\n")
    return opened
