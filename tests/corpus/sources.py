"""Small sources, all made up for these tests."""

from pathlib import Path

TALK = "# A talk\n\n## 1. Worms\n\n> We chose a small worm.\n\n---\n\n## 2. Cafés\n\n> The café had napkins.\n"
INTERVIEW = """# An invented interview

*Made up for a test.*

## 1. The first kiln

*[Q] How did it start?*

> We built the first kiln from **second-hand** bricks, and it
> cracked in the third firing — nobody had checked the
> flue. It was 3.5 metres long.

*[Q] And then?*

> Then we didn't sleep for a week.

---

## 2. Glazes

> A glaze is only a glass that has been told where to sit. The potters' rule was that
> shrinkage must be < 12% or the pot is lost.

---

## 3. Apprentices

> I never took an apprentice who had read the manual.
"""
BANK = """# Quote bank

## §1 — Check the flue

> nobody had checked the flue

Takeaway: Look at the dull
parts first.

Tags: `root-cause`, `Maintenance`

---

## §2-3 - Glass, and apprentices

> A glaze is only a glass that has been told where to sit.

Why it matters: Names hide sameness.

**Tags:** `reframing`, `root-cause`

---

## §1 – Sleep

> Then we didn't sleep for a week.

Tags: `effort`
"""


def write(name, text):
    path = Path(name).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return str(path)


def anchors(cockpit, *query):
    return [hit["anchor"] for hit in cockpit.json("corpus", "search", "--category", "document", *query)]
