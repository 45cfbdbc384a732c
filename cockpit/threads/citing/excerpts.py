"""Builds the cited excerpt that a kickoff gives the agents. Every quotation in it passes lint as it stands."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from cockpit.errors import CockpitError, Refused
from cockpit.lab.lab import Lab
from cockpit.protocol import anchors
from cockpit.threads.citing import search, sources
from corpus.entries import Hit
from corpus.quote_bank import tag_named
from corpus.wording import Wording

# Fewer words than this say too little to be worth a place.
_LEAST_WORDS = 20
_MOST_CANDIDATES = 300
_HEADING = re.compile(r"#{1,6}\s+(?:\d+\.\s+)?(.*)")


@dataclass(frozen=True)
class Request:
    """`sections` are numbers, ranges and anchors. With tags too, `query` ranks what has the tags."""

    sections: Sequence[str] = ()
    tags: Sequence[str] = ()
    query: str = ""
    theme: str = ""
    max_words: int = 800
    max_quote_words: int = 150
    # How many may be found by tag or query.
    limit: int = 7


@dataclass(frozen=True)
class Quote:
    anchor: str
    title: str
    text: str
    words: int
    shortened: bool


@dataclass
class Excerpt:
    theme: str
    quotes: list[Quote] = field(default_factory=list)
    # Anchors for which the budget had no room.
    left_out: list[str] = field(default_factory=list)

    @property
    def words(self) -> int:
        return sum(quote.words for quote in self.quotes)

    def markdown(self) -> str:
        blocks = [f'> **{one.anchor}**: "{one.text}"' + f"\n> — *{one.title}*" * bool(one.title) for one in self.quotes]
        included = ", ".join(dict.fromkeys(quote.anchor for quote in self.quotes))
        foot = f"**Sections included**: {included}\n**Total words**: ~{self.words} words"
        return "\n\n".join((f"### Excerpt: {self.theme}", *blocks, foot)) + "\n"


def request_for(written: str) -> Request:
    """From one line: sections and anchors, `tag:` names, or else a query."""
    words = written.replace(",", " ").split()
    if all(re.fullmatch(rf"\d+(?:-\d+)?|{anchors.CITATION}", word) for word in words):
        return Request(sections=words)
    tags = [word.removeprefix("tag:") for word in words if word.startswith("tag:")]
    return Request(tags=tags, query=re.sub(r"tag:\S*", "", written).strip())


def build(lab: Lab, request: Request) -> Excerpt:
    if not (request.sections or request.tags or request.query.strip()):
        raise CockpitError("USAGE", "Say what to take: --sections, --tags or --query.")
    named = list(dict.fromkeys(_named(lab, request.sections)))
    found = [*named, *(one for one in _searched(lab, request) if all(one[0] != anchor for anchor, _, _ in named))]
    found = [one for one in found if one[2]]
    if not found:
        fix = "`cockpit corpus tags` lists the tags, and `cockpit corpus list` the sources."
        raise Refused("NO_MATCH", f"No passage of the corpus matches. {fix}")
    theme = request.theme or request.query or ", ".join(request.tags) or found[0][1] or found[0][0]
    excerpt, room = Excerpt(" ".join(theme.split())), max(1, request.max_words // _LEAST_WORDS)
    found, excerpt.left_out = found[:room], [anchor for anchor, _, _ in found[room:]]
    shares = _shares([min(len(text.split()), request.max_quote_words) for _, _, text in found], request.max_words)
    for (anchor, title, text), share in zip(found, shares, strict=True):
        words = text.split()
        first = _best_start(words, share, request.query)
        end = _good_end(words, first, share)
        shown = " ".join(words[first:end]).removeprefix("… ").removesuffix(" …")
        shown = "… " * (first > 0) + shown + " …" * (end < len(words))
        excerpt.quotes.append(Quote(anchor, title, shown, end - first, end - first < len(words)))
    return excerpt


def _named(lab: Lab, written: Sequence[str]) -> Iterator[tuple[str, str, str]]:
    for one in written:
        cited = f"§{one}" if one[:1].isdigit() else one
        if not re.fullmatch(anchors.CITATION, cited) or cited.startswith("EV-"):
            raise CockpitError("USAGE", f"{one!r} is not a section. Use 58, §58, 58-60 or a document's anchor.")
        ranges = anchors.sections_cited(cited)
        if any(last < first for first, last in ranges):
            raise CockpitError("USAGE", f"{one!r} runs backwards. Put the lower number first.")
        for anchor in (f"§{n}" for first, last in ranges for n in range(first, last + 1)) if ranges else [cited]:
            source = sources.look_up(lab, "", anchor)
            heading = _HEADING.match(source.text)
            yield anchor, heading[1].strip() if heading else source.title, _speech(source.text)


def _searched(lab: Lab, request: Request) -> Iterator[tuple[str, str, str]]:
    if not (request.tags or request.query.strip()):
        return
    hits = search.search(lab, request.query, tags=request.tags, category="document", limit=_MOST_CANDIDATES)
    if not request.query.strip():
        wanted = set(map(tag_named, request.tags))
        hits.sort(key=lambda hit: (-len(wanted & set(hit.tags)), anchors.sections_cited(hit.anchor), hit.source))
    taken: list[tuple[str, Wording]] = []
    for hit in hits:
        text = _speech(hit.text.rpartition("\n\n")[0] if hit.category == "quote-bank" else hit.text)
        # A quote bank repeats the transcript.
        if text and not any(at == hit.anchor and (one.find(text) or Wording(text).find(one.text)) for at, one in taken):
            taken.append((hit.anchor, Wording(text)))
            yield hit.anchor, _title(hit), text
        if len(taken) == request.limit:
            return


def _title(hit: Hit) -> str:
    return re.sub(r"^\d+\. ", "", hit.title.rpartition(" › ")[2]) if hit.anchor.startswith("§") else hit.title


def _speech(text: str) -> str:
    """On one line, without headings and rules. Where there is `>` speech, only that, with an ellipsis for each gap."""
    lines = [line for line in map(str.strip, text.split("\n")) if line.strip("-*_ ")]
    lines = lines[1:] if lines[1:] and _HEADING.match(lines[0]) else lines
    if any(line.startswith(">") for line in lines):
        lines = [line.lstrip("> ") if line.startswith(">") else "…" for line in lines]
    joined = re.sub(r"(?<!\S)…(?: …)+", "…", " ".join(" ".join(lines).split())).strip("… ")
    # Inside the excerpt's own marks, a double one would end the quotation.
    return re.sub(r'["“”„«»]', "'", joined)


def _shares(wishes: list[int], budget: int) -> list[int]:
    """Equal shares, with what the short ones leave given to the long."""
    shares = list(wishes)
    for rank, place in enumerate(sorted(range(len(wishes)), key=wishes.__getitem__)):
        shares[place] = min(wishes[place], budget // (len(wishes) - rank))
        budget -= shares[place]
    return shares


def _ends_a_sentence(word: str) -> bool:
    return word.rstrip("')*_").endswith((".", "?", "!", "…"))


def _best_start(words: list[str], share: int, query: str) -> int:
    """The start of the sentence from which most of the query's words follow."""
    stems = {word[:5] for word in re.findall(r"\w{4,}", query.casefold())}
    have = [word.strip("'(*_").casefold()[:5] for word in words]
    starts = [0, *(place + 1 for place, word in enumerate(words[:-1]) if _ends_a_sentence(word))]

    def worth(sentence: tuple[int, int]) -> tuple[int, ...]:
        return tuple(len(stems.intersection(have[sentence[0] : end])) for end in (sentence[0] + share, sentence[1]))

    return max(pairwise((*starts, len(words))), key=worth)[0] if share < len(words) else 0


def _good_end(words: list[str], first: int, share: int) -> int:
    """At the end of a sentence, if one lies in the last half."""
    end = min(len(words), first + share)
    near = range(end, first + share // 2, -1) if end < len(words) else ()
    return next((place for place in near if _ends_a_sentence(words[place - 1])), end)
