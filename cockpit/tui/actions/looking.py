"""Choosing what to look at: views, links, find and copy."""

from __future__ import annotations

from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

from cockpit.lab.lab import Lab
from cockpit.protocol.phrases import counted
from cockpit.threads.directory import state_of
from cockpit.tui.actions.table import Group, view_title
from cockpit.tui.page import PANELS, Ref
from cockpit.tui.pages.context import prose
from cockpit.tui.text import plain, spans

if TYPE_CHECKING:
    from cockpit.tui.main import MainScreen

actions = Group("Looking")
_LISTS = {
    "mail": "m",
    "timeline": "H",
    "rounds": "F",
    "matrix": "M",
    "comments": "C",
    "queue": "Q",
    "threads": "t",
    "agents": "",
}
_BESIDE = {"matrix": "artifact", "comments": "artifact", "threads": "agents", "agents": "pane"}


@actions.add(
    "open",
    "enter",
    "Open what the cursor is on; on a pane, answer it or zoom",
    lambda main: main.live_agent or (main.line and main.line.targets),
    "open",
)
async def follow(main: MainScreen) -> None:
    if main.live_agent:
        snapshot = main.model.snapshot
        asks = any(one.agent == main.live_agent for one in snapshot.approvals)
        blocked = (agent := snapshot.agent(main.live_agent)) and agent.awaits_keys
        main.run("approvals" if asks else "type" if blocked else "zoom")
    elif main.line and (targets := main.line.targets):
        target = (
            targets[0] if len(targets) == 1 else await main.pick("Open", [(spans(ref.arg), ref) for ref in targets])
        )
        if target:
            main.open(target)


@actions.add("review", "r", "Review the artifact beside a pane, or return")
def review(main: MainScreen) -> None:
    if [(slot.stands_in_for or slot.ref).kind for slot in main.workspace.arrangement.slots] == [
        "artifact",
        "pane",
    ] and main.can_go_back:
        main.back()
    else:
        main.split(Ref("artifact"), Ref("pane"))


def _show_list(kind: str, main: MainScreen) -> None:
    main.split(Ref(kind), Ref(_BESIDE.get(kind, "artifact")))


for _kind, _key in _LISTS.items():
    actions.add(_kind, _key, view_title(_kind))(partial(_show_list, _kind))


@actions.add("view", "v", "Show another view in this panel")
async def view(main: MainScreen) -> None:
    points = await main.model.do(partial(_points, main.thread))
    named: list[tuple[str, str, Ref]] = [(kind, about, Ref(kind)) for kind, about in PANELS.items()]
    named += [(f"artifact {point}", f"The artifact at {about}", Ref("artifact", point)) for point, about in points]
    named += [(f"diff {point}..now", f"Changes since {about}", Ref("diff", f"{point}..now")) for point, about in points]
    named += [
        (f"diff {old}..{new}", "", Ref("diff", f"{old}..{new}"))
        for (old, _), (new, _) in pairwise(points)
        if old[0] == new[0]
    ]
    for agent in main.model.snapshot.agents:
        named.append((f"by {agent.name}", "Their contribution", Ref("contribution", agent.name)))
        named += [(f"pane {agent.name}", "Their live pane", Ref("pane", agent.name))] * agent.has_pane
        named += [(f"worktree {agent.name}", "Their worktree's diff", Ref("worktree", agent.name))] * agent.has_worktree
    if ref := await main.pick("Show", [(spans(f"{name:<22} ", (about, "muted")), ref) for name, about, ref in named]):
        main.replace(ref)


def _points(thread: str, lab: Lab) -> list[tuple[str, str]]:
    state = state_of(lab, thread)
    rounds = [(f"r{one.number}", f"the end of round {one.number}") for one in state.rounds[:-1]]
    return [*rounds, *((f"v{version.number}", f"version {version.number}") for version in state.versions)]


@actions.add("compare", "", "Compare two agents' contributions", lambda main: len(main.model.snapshot.agents) > 1)
async def compare(main: MainScreen) -> None:
    names = [agent.name for agent in main.model.snapshot.agents]
    first = await main.pick("Compare", [(spans(name), name) for name in names])
    if first and (
        second := await main.pick(f"Compare {first} with", [(spans(name), name) for name in names if name != first])
    ):
        main.split(Ref("contribution", first), Ref("contribution", second))


@actions.add("notices", "!", "Read the notices in full", lambda main: main.notices)
async def notices(main: MainScreen) -> None:
    await main.tell("Notices", [line for text, look, _ in main.notices for line in prose(text, look=look)], {})


@actions.add("last_thread", "", "Return to the thread that you were on", lambda main: main.cockpit.earlier_thread)
def last_thread(main: MainScreen) -> None:
    main.cockpit.show_thread(main.cockpit.earlier_thread)


@actions.add("link", "", "Link or unlink the scrolling of a split")
def link(main: MainScreen) -> None:
    main.linked ^= True
    main.say(f"Scrolling is {'linked' if main.linked else 'not linked'}.")


@actions.add("scrollback", "s", "Scroll back through a pane", lambda main: main.live_agent, "scrollback")
def scrollback(main: MainScreen) -> None:
    main.replace(Ref("scrollback", main.live_agent))


@actions.add("find", "f", "Find text in this panel")
async def find(main: MainScreen) -> None:
    if main.live_agent:
        scrollback(main)
        main.redraw()
    wanted = await main.ask("Find", "")
    await main.model.caught_up()
    if wanted is not None and main.page:
        main.page.position.finding = wanted.strip()
        if wanted.strip() and not main.page.find_next(-1 if main.page.page.start == -1 else 1, here_too=True):
            main.say(f"“{wanted.strip()}” is not in this panel.")
        main.follow_cursor()


def _find_again(step: int, main: MainScreen) -> None:
    if main.page and main.page.find_next(step):
        main.follow_cursor()


actions.add(
    "find_next", ".", "Find the next match", lambda main: main.page and main.page.position.finding, "next match"
)(partial(_find_again, 1))
actions.add("find_previous", ",", "Find the previous match", lambda main: main.page and main.page.position.finding)(
    partial(_find_again, -1)
)


@actions.add("mark", "V", "Start or end a selection of lines", lambda main: main.line)
def mark(main: MainScreen) -> None:
    if main.page:
        position = main.page.position
        position.mark = position.cursor if position.mark is None else None


@actions.add("copy", "y", "Copy the selected lines, or a pane's screen", lambda main: main.line or main.live_agent)
def copy(main: MainScreen) -> None:
    frame = main.model.watcher.frames.get(main.live_agent)
    lines = [plain(line.text) for line in main.page.selection] if main.page else frame.screen.lines if frame else []
    main.app.copy_to_clipboard("\n".join(lines))
    if main.page:
        main.page.position.mark = None
    main.say(f"Sent {counted(len(lines), 'line')} to the terminal's clipboard.")
