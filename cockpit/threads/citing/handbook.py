"""The method handbook: the guide and glossary, joined with the operator cards, the roles' briefs and the lint rules."""

import difflib
import hashlib
import re
from collections.abc import Iterator
from functools import cache

from cockpit.errors import CockpitError
from cockpit.instruments.operators import cards
from cockpit.protocol.lint import listed
from corpus.entries import Entry
from corpus.handbook import Topic, shipped, slug


@cache
def topics() -> dict[str, Topic]:
    """By key, in the order of reading."""
    operators = [
        Topic(card.name, "operators", card.summary, card.markdown().partition("\n\n")[2], aliases=[card.symbol])
        for card in cards().values()
    ]
    rules = [
        Topic(rule.id, "lint", rule.demand, f"By default it is reported as: {rule.severity}.\n\nFix: {rule.fix}")
        for rule in listed()
    ]
    return {topic.key: topic for topic in (*shipped("guide"), *operators, *shipped("glossary"), *rules)}


def chapters() -> list[str]:
    return list(dict.fromkeys(topic.chapter for topic in topics().values()))


def matching(typed: str) -> list[Topic]:
    """The topic of that name; then those with every word in their title, their summary or their text."""
    wanted, words = slug(typed), slug(typed).split("-")

    def rank(topic: Topic) -> int:
        if typed.strip() in topic.aliases or (wanted and wanted in map(slug, (topic.title, *topic.aliases))):
            return 0
        texts = (topic.title, f"{topic.title} {topic.summary}", f"{topic.title} {topic.page()}")
        return next((place for place, text in enumerate(map(slug, texts), 1) if _has(text, words)), 9) if wanted else 9

    ranked = [(rank(topic), topic) for topic in topics().values()]
    return [topic for place, topic in sorted(ranked, key=lambda pair: pair[0]) if place < 9]


def topic_named(written: str) -> Topic:
    if found := matching(written):
        return found[0]
    close = difflib.get_close_matches(slug(written), topics(), 1)
    hint = f"Did you mean `cockpit handbook {close[0]}`?" if close else "`cockpit handbook` lists them."
    raise CockpitError("UNKNOWN_TOPIC", f"The handbook has no topic {written[:80]!r}. {hint}")


def entries() -> Iterator[Entry]:
    for topic in topics().values():
        text, categories = f"{topic.summary}\n{topic.text}", ("handbook", "distillation")
        yield Entry(f"handbook:{topic.key}", "handbook", "Handbook", topic.title, text, categories, [topic.chapter])


@cache
def edition() -> str:
    return hashlib.sha256(repr(list(entries())).encode()).hexdigest()[:12]


def _has(text: str, words: list[str]) -> bool:
    return all(re.search(rf"\b{re.escape(word)}", text) for word in words)
