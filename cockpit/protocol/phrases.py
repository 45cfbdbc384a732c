"""Short phrases for figures, which the commands and the screen share. This imports nothing heavy."""

from collections.abc import Mapping


def duration(seconds: float) -> str:
    whole = max(0, int(seconds))
    return (
        f"{whole}s" if whole < 60 else f"{whole // 60}m" if whole < 3600 else f"{whole // 3600}h{whole // 60 % 60:02d}"
    )


def tally(summary: Mapping[str, int]) -> str:
    """Of a lint report's summary."""
    errors, warnings = summary["errors"], summary["warnings"]
    return f"{errors} error{'s' * (errors != 1)} · {warnings} warning{'s' * (warnings != 1)} · {summary['info']} info"
