"""The marks for states, so that none is told by colour alone; and their plain ASCII forms."""

from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter

# state -> (mark, look)
AGENT = {
    "starting": ("…", "muted"),
    "idle": ("○", "good"),
    "working": ("●", "accent"),
    "approval": ("!", "bold warn"),
    "blocked": ("!", "bold warn"),
    "limited": ("~", "warn"),
    "dead": ("✗", "bad"),
    "unknown": ("?", "warn"),
    "external": ("@", "muted"),
    "unreachable": ("⊘", "bad"),
}
RECEIPT = {
    "queued": ("…", "muted"),
    "held": ("!", "warn"),
    "delivered": ("✓", "good"),
    "uncertain": ("?", "bold warn"),
    "failed": ("✗", "bad"),
}
SEVERITY = {"error": ("✗", "bad"), "warning": ("!", "warn"), "info": ("i", "muted")}
CHANGE = {"added": ("+", "good"), "removed": ("-", "bad"), "killed": ("✗", "bad"), "changed": ("~", "warn")}
VERDICT = {"matched": ("✓", "good"), "violated": ("✗", "bad"), "predicted": ("○", "accent"), "silent": ("·", "muted")}
FUNNEL = {
    "draft": "muted",
    "proposed": "info",
    "active": "accent",
    "under_attack": "warn",
    "assumption_undermined": "warn",
    "refined": "muted",
    "dormant": "muted",
    "killed": "bad",
    "validated": "good",
}

_ASCII = str.maketrans(
    dict.fromkeys(map(chr, range(0x2500, 0x2580)), "+")
    | dict.fromkeys(map(chr, range(0x2580, 0x25A0)), "#")
    | dict.fromkeys("─━╌╍═—–", "-")
    | dict.fromkeys("⊘𝓛≡✂⟂⊕◊∿†⌂⊞", "*")
    | dict.fromkeys("🔧🎭", "* ")
    | dict.fromkeys("│┃║▏▕", "|")
    | dict(zip("○●✓✗…·›❯▸→←↑↓×≈§✎\ufffd", "o*vx..>>>><^vx~S*?", strict=True))
)


class AsciiOnly(LineFilter):
    """Replaces the drawing characters. The letters of people's own text are left alone."""

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [Segment(text.translate(_ASCII), style) for text, style, _ in segments]
