"""Whatever the manual names exists: commands, flags, pages and headings."""

import functools
import re
import shlex

import pytest

from cockpit.cli import COMMANDS
from tests.manual.pages import DOCS, PAGES, blocks, name_of, prose
from tests.support import run_here

NOUNS = {noun for group in COMMANDS.values() for noun in group}
each_page = pytest.mark.parametrize("path", PAGES, ids=name_of)


class Parsed(BaseException):
    pass


@functools.cache
def help_of(*words):
    return run_here(*words, "--help")


def unknown_in(mention):
    """The words of a mention, which may be only a part of a command, that the command's help does not know."""
    words = mention.partition(" -- ")[0].split()
    if words[0] == "tmux":
        return []
    if words[0] not in NOUNS:
        return [] if words[0] == "help" or not re.fullmatch("[a-z][a-z-]+", words[0]) else [words[0]]
    takes_verb = f"usage: cockpit {words[0]} COMMAND" in help_of(words[0]).out
    verbs = words[1].split("|") if takes_verb and words[1:] and re.fullmatch("[a-z][a-z|-]+", words[1]) else []
    helps = [help_of(words[0], verb) for verb in verbs] or [help_of(words[0])]
    known = set(re.findall(r"--[\w-]+", "".join(one.out for one in helps)))
    flags = re.findall(r"(?<![\w=-])--[a-z][\w-]*", " ".join(words))
    return [one.err for one in helps if one.status] + [one for one in flags if one not in known]


@each_page
def test_commands_and_flags_in_the_text_exist(path):
    spans = [" ".join(span.replace("\\|", "|").split()) for span in re.findall("`([^`]+)`", prose(path))]
    mentions = [one.removeprefix("cockpit ") for one in spans if one.startswith("cockpit ")]
    mentions += [one for one in spans if " " in one and one.split()[0] in NOUNS]
    assert {one: unknown_in(one) for one in mentions if unknown_in(one)} == {}


@each_page
def test_commands_in_examples_parse(path, monkeypatch):
    def stop(*_):
        raise Parsed

    # No command can run without one, and an example must never be run: it may name any file or server.
    monkeypatch.setattr("cockpit.cli.dispatch.Call", stop)
    examples = "".join(blocks(path, "sh") + blocks(path, "console")).replace("\\\n", " ")
    refused = {}
    for line in re.findall(r"^(?:\$ )?cockpit( .*|$)", examples, re.MULTILINE):
        words = shlex.split(re.sub(r"\$\(.*\)", "substituted", line), comments=True)
        end = next((at for at, word in enumerate(words) if word in ("|", "&&", ">", "<", ">>")), len(words))
        try:
            ran = run_here(*words[:end])
        except Parsed:
            continue
        if ran.status:
            refused[line] = ran.err
    assert refused == {}


def anchors(path):
    headings = re.findall("^#+ (.*)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(path):
    for target in re.findall(r"\]\(([^)\s]+)\)", prose(path)):
        if "://" not in target:
            file, _, anchor = target.partition("#")
            yield (path.parent / file).resolve() if file else path, anchor


@each_page
def test_links_lead_to_a_page_and_a_heading(path):
    assert [(to, at) for to, at in links(path) if not to.exists() or (at and at not in anchors(to))] == []


def test_the_readme_leads_to_every_page():
    indexes = [PAGES[0], *DOCS.rglob("README.md")]
    assert set(PAGES[1:]) <= {target for index in indexes for target, _ in links(index)}
