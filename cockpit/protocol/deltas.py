"""A delta, and what reading one can yield besides: a repair or a rejection. All three are stored in the ledger."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from cockpit.protocol.phrases import clip

Operation = Literal["ADD", "EDIT", "KILL"]

MAX_DELTAS = 1000


class _Stored(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


class Delta(_Stored):
    """One change to one item. `target` is the item's real id; on an ADD, the id that it was assigned."""

    operation: Operation
    section: str
    target: str = ""
    payload: dict[str, Any] = {}
    replace: bool = False
    rationale: str = ""
    # The id that the author invented for a new item.
    alias: str = ""
    # Further ids that the author gave it, as in its name or in a heading.
    other_aliases: list[str] = []
    line: int = 0
    # Identifies the delta as written, before any id was assigned or resolved.
    digest: str = ""

    @property
    def aliases(self) -> list[str]:
        return [self.alias, *self.other_aliases] if self.alias else []


class Repair(_Stored):
    line: int
    code: str
    message: str


class Rejection(_Stored):
    line: int
    code: str
    message: str
    fix: str


class BadDelta(Exception):
    def __init__(self, code: str, message: str, fix: str) -> None:
        super().__init__(message)
        self.code, self.fix = code, fix

    def at(self, line: int) -> Rejection:
        return Rejection(line=line, code=self.code, message=str(self), fix=self.fix)


def excerpt(value: object, limit: int = 60) -> str:
    """A value, short enough to quote in a message."""
    text = " ".join(str(value)[: limit * 4].split())
    return f"'{clip(text, limit)}'"
