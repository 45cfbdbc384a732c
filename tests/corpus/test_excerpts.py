import pytest

from tests.corpus.sources import BANK, INTERVIEW, write
from tests.protocol.building import hypothesis


@pytest.fixture(autouse=True)
def sources(cockpit):
    filler = "Nothing of note was written down that day. " * 10
    log = f'{filler}Then the "pyrometer" read low by forty degrees. {filler}'
    cockpit.json("corpus", "add", write("talk.md", INTERVIEW), write("bank.md", BANK), write("log.txt", log))


def test_sections_come_in_the_shared_format(cockpit):
    assert cockpit("excerpt", "build", "--sections", "3,§1", "--theme", "Craft").out == (
        "### Excerpt: Craft\n\n"
        '> **§3**: "I never took an apprentice who had read the manual."\n> — *Apprentices*\n\n'
        '> **§1**: "We built the first kiln from **second-hand** bricks, and it cracked in the third firing — '
        "nobody had checked the flue. It was 3.5 metres long. … Then we didn't sleep for a week.\"\n"
        "> — *The first kiln*\n\n"
        "**Sections included**: §3, §1\n**Total words**: ~44 words\n"
    )


def test_tags_take_the_banks_quotations_and_not_its_comments(cockpit):
    quotes = cockpit.json("excerpt", "build", "--tags", "reframing,root-cause")["quotes"]
    assert [(one["anchor"], one["text"][-12:]) for one in quotes] == [("§2-3", "here to sit."), ("§1", "ked the flue")]


def test_a_query_takes_the_words_around_its_match(cockpit):
    [quote] = cockpit.json("excerpt", "build", "--query", "pyrometer readings", "--max-words", 12)["quotes"]
    assert quote["text"] == "… Then the 'pyrometer' read low by forty degrees. …"


@pytest.mark.parametrize("budget", [1, 25, 45, 60, 800])
def test_the_budget_holds_and_every_quotation_passes_lint(cockpit, thread, budget):
    built = cockpit.json("excerpt", "build", "--sections", "1-3", "--query", "pyrometer flue", "--max-words", budget)
    assert 0 < sum(len(one["text"].replace("…", "").split()) for one in built["quotes"]) <= built["words"] <= budget
    assert bool(built["left_out"]) == (budget < 800)
    cockpit.say(
        "BlueLake",
        hypothesis("a", claim=built["markdown"]) + hypothesis("b", claim=built["markdown"].replace(': "', ': "Not ')),
    )
    flagged = [one["item"] for one in cockpit.json("lint", status=1)["violations"] if one["id"] == "EP-Q01"]
    assert flagged == ["H2"] * len(built["quotes"])


def test_it_feeds_the_kickoff(cockpit):
    cockpit.json(
        "session", "start", "--question", "Why?", "--agent", "Ann=external:generator", "--excerpt", "tag:effort"
    )
    assert '**§1**: "Then we didn\'t sleep for a week."' in cockpit.json("mail", "thread")[0]["body"]


def test_bad_requests_say_what_to_do(cockpit):
    codes = [
        cockpit.error("excerpt", "build", *flags)["code"]
        for flags in ([], ["--sections", "x"], ["--sections", "3-1"], ["--sections", "1-999999999"])
    ]
    assert codes == ["USAGE", "USAGE", "USAGE", "UNKNOWN_ANCHOR"]
    assert "corpus tags" in cockpit.error("excerpt", "build", "--tags", "none", status=1)["message"]
