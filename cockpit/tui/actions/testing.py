"""Running a test, and sharing its result."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from cockpit.lab.names import OPERATOR
from cockpit.protocol.lifecycle import state_of
from cockpit.protocol.schema import TESTS
from cockpit.threads import directory
from cockpit.threads.findings import experiments
from cockpit.tui.actions.table import Group
from cockpit.tui.pages.context import prose
from cockpit.tui.text import spans

if TYPE_CHECKING:
    from cockpit.tui.main import MainScreen

actions = Group("Tests")
# Asked beforehand: a question that came up when the run ended would take keys meant for something else.
_CHOICES = {"y": "Run it, and share the result with the agents", "p": "Run it, and tell nobody yet", "n": "Not now"}


@actions.add("run_test", "x", "Run a test")
async def run_test(main: MainScreen) -> None:
    thread = main.thread
    tests = await main.model.do(lambda lab: directory.open_state(lab, thread).artifact.live(TESTS))
    options = [(spans(f"{test.id} {test.title}", (f"  {state_of(test)}", "muted")), test) for test in tests]
    empty = main.with_keys("There is no test yet. {advance} opens a round to get some.")
    test = next((test for test in tests if test.id == main.item_id), None)
    if (test := test or await main.pick("Run a test", options, empty=empty)) is None:
        return
    about: dict[str, Any] = {"thread": thread, "actor": OPERATOR, "test_id": test.id}
    if command := test.text("command"):
        source = f"{test.sources.get('command', test.added).author} proposes this command."
        job = partial(experiments.run_proposed, **about, approved=command)
    else:
        procedure = list(prose(test.stated("procedure"), look="muted"))
        command = await main.ask(f"The shell command for {test.id}", f"run:{test.id}", about=procedure) or ""
        source, job = "This is your command.", partial(experiments.run, **about, argv=["/bin/sh", "-c", command])
    lines = [
        *prose(f"{source} It runs as you, in the lab's folder.", look="muted"),
        *prose(f"\n{command}", look="bold"),
    ]
    choice = await main.tell(f"Run {test.id}?", lines, _CHOICES) if command.strip() else None
    if choice in ("y", "p") and not main.cockpit.runs.start(thread, test.id, job, share=choice == "y"):
        main.say(f"{test.id} is running already.")


@actions.add("stop_test", "", "Stop the running test", lambda main: main.cockpit.runs.running)
def stop_test(main: MainScreen) -> None:
    main.cockpit.runs.stop_all(wait=False)


@actions.add(
    "result",
    "E",
    "Read the last result, and share it",
    lambda main: main.thread in main.cockpit.runs.unshared,
    "result",
)
async def read_result(main: MainScreen) -> None:
    runs = main.cockpit.runs
    result = runs.unshared[main.thread].result
    output = (result.stdout + result.stderr)[-4000:].strip()
    lines = [*prose(result.summary, look="bold"), *prose(f"\n{output}", look="muted")]
    if await main.tell(f"{result.test_id} {result.status}", lines, {"s": "Share it with the agents"}) == "s":
        await main.attempt(partial(runs.share, thread=main.thread))
