"""The small phrases that messages and views are made of. It imports little, so the quickest commands can use it."""

from collections.abc import Iterable, Mapping


def duration(seconds: float) -> str:
    whole = max(0, int(seconds))
    return (
        f"{whole}s" if whole < 60 else f"{whole // 60}m" if whole < 3600 else f"{whole // 3600}h{whole // 60 % 60:02d}"
    )


def tally(summary: Mapping[str, int]) -> str:
    """Of a lint report's summary."""
    errors, warnings = summary["errors"], summary["warnings"]
    return f"{counted(errors, 'error')} · {counted(warnings, 'warning')} · {summary['info']} info"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def spoken(name: str) -> str:
    return name.replace("_", " ")


def clip(text: str, characters: int) -> str:
    return text if len(text) <= characters else text[: characters - 1] + "…"


def minute_of(stamp: str) -> str:
    """`2026-01-15 09:00`, from an event's time."""
    return stamp[:16].replace("T", " ")


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to put after another, or nothing."""
    import difflib

    return "".join(f" Did you mean {one}?" for one in difflib.get_close_matches(word[:80], list(known), 1))
