"""The defaults of `[ui]`. They stand apart from the other settings, because the first picture can't await those."""

THEME = "dark"
LAYOUT = "auto"
ASCII = False
