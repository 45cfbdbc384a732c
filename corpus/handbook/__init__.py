"""The handbook's own pages. In each Markdown file, `#` names a chapter and `##` a topic.

A topic's first paragraph is its summary. It may end with lines that begin `Also:` (other names) and `See:`.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path


def slug(written: str) -> str:
    plain = unicodedata.normalize("NFKD", written).encode("ascii", "ignore").decode()
    return "-".join(re.findall(r"[a-z0-9]+", plain.lower().replace("'", "")))


@dataclass(frozen=True)
class Topic:
    title: str
    chapter: str
    summary: str
    text: str
    aliases: Sequence[str] = ()
    related: Sequence[str] = ()

    @property
    def key(self) -> str:
        return slug(self.title)

    def page(self) -> str:
        see = f"See also: {', '.join(self.related)}." if self.related else ""
        return "\n\n".join(filter(None, (self.summary, self.text, see)))

    def to_json(self) -> dict[str, object]:
        shown = {"term": self.title, "category": self.chapter, "short": self.summary, "long": self.text}
        return {"key": self.key, **shown, "related": list(map(slug, self.related))}


def shipped(name: str) -> Iterator[Topic]:
    written = Path(__file__).with_name(f"{name}.md").read_text(encoding="utf-8")
    for chapter, *pages in (re.split(r"(?m)^## ", part) for part in re.split(r"(?m)^# ", written)[1:]):
        for title, _, body in (page.partition("\n") for page in pages):
            lists = {key: names.split(", ") for key, names in re.findall(r"(?m)^(Also|See): (.*)", body)}
            # The files are wrapped for their editors, and a screen wraps for itself.
            body = re.sub(r"(?<!\n)\n(?![\n-]|\d\. ) *", " ", re.sub(r"(?m)^(Also|See): .*", "", body).strip())
            summary, _, text = body.partition("\n\n")
            yield Topic(title, slug(chapter), summary, text, lists.get("Also", ()), lists.get("See", ()))
