"""Writes an inquiry's prompts. Each is complete in itself, so it serves a new conversation too."""

import os
import re
import shlex
import sys
from functools import cache
from pathlib import Path
from string import Template

from cockpit.agents.roster import Agent
from cockpit.lab.files import write_whole
from cockpit.lab.names import OPERATOR
from cockpit.protocol.artifact import Item
from cockpit.protocol.phrases import clip, counted
from cockpit.protocol.schema import HYPOTHESES, TESTS
from cockpit.threads import compose, sending
from cockpit.threads.answers import guards, outputs, twins, wording
from cockpit.threads.answers.events import PatchTried, StageOpened
from cockpit.threads.answers.outputs import fenced, shortened
from cockpit.threads.answers.standing import Standing
from cockpit.threads.answers.work import Work
from cockpit.threads.memory import recall

_TEMPLATES = Path(__file__).with_name("templates")
# What the list of hypotheses, and the patch under challenge, may take.
_LIST_CHARACTERS, _PATCH_CHARACTERS = 2200, 12_000
_MOST_LISTED = 20


def write(work: Work, stage: StageOpened, agent: Agent) -> str:
    standing, to = work.standing, sending.addressee(work.lab, agent, work.thread)
    values = {
        "opening": _opening(work, stage, agent),
        "known": _known(standing),
        "workplace": _workplace(work, to),
        "wanted": _wanted(standing),
        "format": _template("format").template.strip(),
        "delivery": compose.delivery(to),
    }
    if len(work.inquiry.stages) == 1:
        notes = recall.for_prompt(work.lab, agent.name, work.thread, standing.state.opened, own_work=False)
        name, more = "first", {"memory": notes and f"# What the lab remembers\n\n{notes}"}
    else:
        values |= {
            "news": _news(work, standing, agent),
            "artifact": compose.whole_artifact(work.lab, standing.state, to),
        }
        is_challenge = stage.stage == "challenge"
        name, more = ("challenge", _challenge(standing, stage, agent)) if is_challenge else ("round", _round(standing))
    # Empty parts are closed up in the template, since a value's own blank lines may matter.
    values |= more
    template = re.sub(
        r"\n\n\$(\w+)(?=\n\n)", lambda found: found[0] if values[found[1]] else "", _template(name).template
    )
    return Template(template).substitute(values)


@cache
def _template(name: str) -> Template:
    return Template((_TEMPLATES / f"{name}.md").read_text(encoding="utf-8"))


def _opening(work: Work, stage: StageOpened, agent: Agent) -> str:
    opened, project = work.standing.state.opened, work.runner.project
    where = f"the project in {project.root}" + (f" (commands run in {project.folder})" if project.folder != "." else "")
    parts = [
        f"You are {agent.name}, one of a group of agents who answer a question about {where}. "
        f"This is round {stage.round}. "
        "The cockpit, a program, runs every test and patch that you offer, and judges the results. "
        "Nobody is there to answer questions.",
        "# The question",
        opened.question,
        opened.context,
        opened.excerpt.strip(),
    ]
    return "\n\n".join(filter(None, parts))


def _known(standing: Standing) -> str:
    inquiry, parts = standing.inquiry, []
    if check := inquiry.check:
        ran = f"It failed {'' if check.runs == 1 else f'once in {check.runs} runs '}with exit {check.exit_code}"
        parts.append(
            f"The *check* fails while the problem is there, and passes once it is cured. {ran}, "
            f"in {check.seconds:.3g} s:"
        )
        parts.append(fenced(f"$ {check.command}\n{shortened(check.output, 1500 if len(inquiry.stages) == 1 else 400)}"))
    else:
        parts += [
            f"{one.author} proposed the check `{clip(one.command, 200)}`, but {one.void or 'it never failed'}."
            for one in inquiry.checks[-3:]
        ]
    if guard := inquiry.guard:
        now = guards.describe(guard.result)
        parts.append(
            f"The *guard* is `{guard.command}`, which tests what already works (now: {now}). "
            "A patch must not make it worse."
        )
    return "\n\n".join(["# What is known", *parts]) if parts else ""


def _wanted(standing: Standing) -> str:
    """Return the lines that ask for a check or a guard, where there is none."""
    inquiry, lines = standing.inquiry, []
    how = 'EDIT the section `research_thread`, with `"target_id": "RT"`, to set'
    if inquiry.check is None:
        lines.append(
            f"- There is no *check* yet, and without one no patch can be tried. {how} `check`: one shell command that "
            "fails while the problem is there, and passes once it is cured. It runs without your changes, "
            "so write it inline."
        )
    if inquiry.guard is None:
        lines.append(
            f"- There is no *guard* yet, which a patch must not make worse. {how} `guard`: the command that runs the "
            "project's own tests, or with none, an inline command that passes now and fails if the output is harmed."
        )
    return "".join(f"{line}\n" for line in lines)


def _workplace(work: Work, to: compose.Addressee) -> str:
    if to.has_tools:
        how = (
            "Use the MCP server `cockpit`: `run_in_copy` runs a shell command there, which is also how to read and "
            "search; `edit_in_copy` changes a file; `diff_of_copy` shows what you have changed."
        )
    else:
        how = (
            f"It is {work.runner.project.copy_of(to.name)}. Edit files there. To run a command in it as the cockpit "
            "would, with the project's ignored folders, "
            f"use `{shlex.quote(str(_write_launcher(work, to.name)))} 'COMMAND'`."
        )
    return (
        "# Your copy\n\nChange nothing in the project itself. You have a copy of your own, "
        f"which lasts between rounds. {how}"
    )


def _write_launcher(work: Work, agent: str) -> Path:
    """Write a script that runs a command in an agent's copy, whatever the agent's own shell has for variables."""
    lab, path = work.lab, work.lab.run / "copies" / agent
    places = [f"{name}={os.environ[name]}" for name in ("XDG_STATE_HOME", "XDG_DATA_HOME") if name in os.environ]
    command = [sys.executable, "-P", "-m", "cockpit", "--lab", str(lab.root), "--thread-id", work.thread, "copy", "run"]
    write_whole(path, f'#!/bin/sh\nexec {shlex.join(["env", *places, *command, "--agent", agent])} -- "$@"\n')
    path.chmod(0o700)
    return path


def _news(work: Work, standing: Standing, agent: Agent) -> str:
    """Return the runs that this agent has not been shown, and the tests that came to nothing."""
    *earlier, current = standing.inquiry.stages
    asked = [one.seq for one in earlier if agent.name in (one.answered or ()) and not current.opened.fresh]
    runs = outputs.runs_since(work.lab, work.thread, max(asked, default=-1))
    own = [(test, why) for test, why in standing.undecided_tests() if test.added.author == agent.name]
    voids = "\n".join(f"- {test.id} ({test.title}) decided nothing: {why}." for test, why in own[-5:])
    told = [
        f"- {test.id} ({test.title}), as the operator recorded it: {clip(test.text('result'), 600)}"
        for test in standing.artifact.live(TESTS)
        if (stamp := test.sources.get("result")) and stamp.author == OPERATOR and stamp.seq > max(asked, default=-1)
    ]
    runs = "\n\n".join(filter(None, [runs, "\n".join(told)]))
    own_items = [one for one in standing.artifact.in_order() if one.added.author == agent.name and one.id[0] in "HT"]
    ids = "; ".join(f"{one.id} ({clip(one.title, 40)})" for one in own_items[-10:] if not current.opened.fresh)
    parts = [
        ids and f"Your own items now have these ids: {ids}.",
        runs and f"# New results\n\n{runs}",
        voids and f"# Your void tests\n\nEDIT each to mend it, and it is run again; or KILL it.\n\n{voids}",
    ]
    return "\n\n".join(filter(None, parts))


def _round(standing: Standing) -> dict[str, str]:
    cures, living = standing.cures(), standing.living()
    if len(cures) > 1:
        ids = wording.listed([item.id for item, _ in cures])
        asked = (
            f"The patches of {ids} each cure the problem, so the check can't tell which explanation is right. "
            "Decide how they relate:\n"
            "- If they give one explanation in other words, say so with `same_as`, as below. "
            "Sharing a patch is not enough.\n"
            "- If they are rivals, ADD a test on which they differ.\n"
            "- If the problem needs both causes, ADD a hypothesis that says so, "
            "with `joins` (a list of their ids), a `patch`, and a test of it."
        )
    elif not living:
        asked = (
            "No hypothesis is alive. ADD a new one that fits every result so far, with its `patch` if you have a fix."
        )
    elif standing.supported():
        asked = (
            f"Only {living[0].id} is left, and it has survived a test. EDIT it to give it a `patch`, "
            "so that it can be confirmed."
        )
    else:
        asked = (
            "No explanation has a cure yet.\n"
            "- ADD a test on which the living hypotheses differ, with a condition for each that predicts anything.\n"
            "- Give a better `patch`, or ADD a new hypothesis if the results point elsewhere."
        )
    pairs = twins.find(standing.artifact, standing.state.opened.question)
    alike = "; ".join(f"{one.id} and {other.id}" for one, other in pairs[:5])
    return {"asked": asked, "hypotheses": _hypotheses(standing) + (f"\n\nThese read alike: {alike}." if alike else "")}


def _hypotheses(standing: Standing) -> str:
    living = standing.living()[-_MOST_LISTED:]
    dead = [one for one in standing.artifact.section(HYPOTHESES) if one.killed and not one.text("same_as")][-8:]
    room = max(120, _LIST_CHARACTERS // max(1, len(living) + len(dead)) - 150)
    lines = [
        f"- {item.id} {item.title} (by {wording.listed(standing.authors(item))}): {clip(item.text('claim'), room)} "
        + clip(wording.evidence(standing, item), 400)
        for item in living
    ]
    lines += [f"- {item.id} {item.title} is dead. {clip(item.text('kill_reason'), 160)}" for item in dead]
    return "\n".join(" ".join(line.split()) for line in lines) or "There are none."


def _challenge(standing: Standing, stage: StageOpened, agent: Agent) -> dict[str, str]:
    item = standing.artifact.items[stage.hypothesis]
    cure = standing.cure(item)
    if any(one.answered for one in standing.inquiry.stages[:-1] if one.opened.subject == stage.subject):
        asked = "Your objection could not be judged. This is your last turn to mend it."
    else:
        asked = (
            "Try to break it. Does the patch only hide the symptom, skip work, "
            "treat the check's input as a special case, "
            "or break something else? Or does it cure the problem for another reason than the one claimed?"
        )
    if agent.name in standing.authors(item) and not stage.fresh:
        asked += " You came to the same answer yourself, so look for what you may all have missed."
    return {"id": item.id, "asked": asked, "answer": _answer(standing, item, cure)}


def _answer(standing: Standing, item: Item, cure: PatchTried | None) -> str:
    parts = [f"{item.id}, {item.title}: {clip(item.text('claim'), 600)}", clip(item.text("mechanism"), 700)]
    parts += [
        f"Merged into it as a twin, {one.id}: {clip(one.text('claim'), 250)}" for one in standing.family(item)[1:4]
    ]
    if cure:
        facts = [wording.arms(cure), *cure.remarks]
        facts += [f"The guard: {cure.guard}."] if cure.guard else ["No guard was run."]
        if cure.dropped:
            facts.append(
                f"{counted(len(cure.dropped), 'hunk')} that the cure did not need had been dropped: "
                f"{wording.listed(cure.dropped)}."
            )
        parts += [
            "Its patch, which the cockpit has not put in your copy:",
            fenced(clip(cure.patch, _PATCH_CHARACTERS), "diff"),
            " ".join(facts),
        ]
    return "\n\n".join(filter(None, parts))
