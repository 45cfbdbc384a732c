"""What a theme, a layout and a key file may hold."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, create_model, field_validator, model_validator

from cockpit.lab.settings import Table
from cockpit.tui.looks.themes import Colours
from cockpit.tui.page import PANELS


def _hex(colour: str) -> str:
    if not re.fullmatch(r"#[0-9a-fA-F]{6}", colour):
        raise ValueError("use a colour such as #c792ea")
    return colour


_COLOURS: dict[str, Any] = dict.fromkeys(Colours._fields, (Annotated[str, AfterValidator(_hex)], ...))
_COLOUR_TABLE = create_model("Colours", __base__=Table, **_COLOURS)
ThemeFile = create_model(
    "Theme", __base__=Table, description=(str, ""), dark=(bool, True), colours=(_COLOUR_TABLE, ...)
)


class LayoutFile(Table):
    panel: str | None = None
    split: Literal["rows", "columns"] | None = None
    size: float = Field(default=1, gt=0, le=10_000)
    parts: list["LayoutFile"] = Field(default=[], max_length=8)
    description: str = ""

    @field_validator("panel")
    @classmethod
    def _known(cls, panel: str | None) -> str | None:
        if panel is not None and panel not in PANELS:
            raise ValueError(f"there is no panel {panel!r}. Use one of: {', '.join(PANELS)}")
        return panel

    @model_validator(mode="after")
    def _one_or_the_other(self) -> Self:
        if (self.panel is None) != bool(self.split and self.parts) or (self.panel and (self.split or self.parts)):
            raise ValueError("give either a panel, or a split and its parts")
        return self


class KeyFile(Table):
    keys: dict[str, str | list[str]] = {}
