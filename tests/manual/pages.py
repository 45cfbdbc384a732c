"""Reads the README and the manual."""

import re

from tests.support import REPOSITORY

DOCS = REPOSITORY / "docs"
PAGES = [REPOSITORY / "README.md", *sorted(DOCS.rglob("*.md"))]
_FENCED = re.compile(r"^(`{3,})(\w*)\n(.*?)^\1$", re.DOTALL | re.MULTILINE)


def page(name):
    [found] = [one for one in PAGES if one.stem == name]
    return found


def blocks(path, language):
    return [found[3] for found in _FENCED.finditer(path.read_text()) if found[2] == language]


def prose(path):
    return _FENCED.sub("", path.read_text())


def name_of(path):
    return str(path.relative_to(REPOSITORY))
