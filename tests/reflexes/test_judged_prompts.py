"""What Select and Steer put to a judge, and make of its answer."""

import json

import pytest

from cockpit.agents.prompts import Prompts
from cockpit.threads.reflexes import outgoing
from tests.reflexes.beside import FAKE_KEY, configure, decided


@pytest.fixture
def judged(lab, cockpit, thread):
    """Puts a prompt to the reflexes, as the supervisor does. Returns its text then, and what the judge was asked."""
    asked = lab.root / "asked.jsonl"

    def review(text, answer, **modes):
        configure(lab)
        cockpit.json("send", "--to", "BlueLake", text)
        asked.write_text("")
        configure(lab, judge=f"cat >> {asked.name}; echo '{json.dumps(answer)}'", **modes)
        lab.reload_settings()
        prompt = list(lab.ledger.fold(Prompts, thread).all)[-1]
        return outgoing.review(lab, thread, prompt, "active"), list(map(json.loads, asked.read_text().splitlines()))

    return review


def test_a_judge_chooses_a_card_only_where_no_card_matches(lab, judged):
    def select(text, choice):
        return judged(text, {"choice": choice}, select="active")

    text, [question] = select(f"Hmm, {FAKE_KEY}.", "scale_check")
    assert "- card scale_check:" in text and {"scale_check", "none"} < set(question["choices"])
    assert FAKE_KEY not in str(question) and decided(lab, "select")[-1].judge["choice"] == "scale_check"
    for choice in ("none", "no such card"):
        text, [_] = select("Hmm.", choice)
        assert text == "Hmm."
    text, questions = select("Use the scale check card.", "none")
    assert "- card scale_check:" in text and questions == []


def test_a_judge_can_find_easy_only_what_the_rules_are_unsure_of(lab, judged):
    def steer(text, choice):
        answer = {"choice": choice, "confidence": 1}
        _, questions = judged(text, answer, steer="active", cheaper_models={"external": "small"})
        assert FAKE_KEY not in str(questions)
        return decided(lab, "steer")[-1].verdict, len(questions)

    assert steer(f"Tidy up {FAKE_KEY}.", "easy") == ("cheaper", 1)
    assert {steer("Tidy up.", choice) for choice in ("hard", "unsure", "trivial")} == {("primary", 1)}
    assert steer("Why does it hang?", "easy") == steer("Tidy up. " * 1000, "easy") == ("primary", 0)
    assert steer("List the files.", "hard") == ("cheaper", 0)
