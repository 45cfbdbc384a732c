"""The instruments' own data files."""

import tomllib
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).with_name("data")


def tables(name: str, key: str) -> list[dict[str, Any]]:
    """The `[[key]]` tables of `data/<name>.toml`."""
    with (FOLDER / f"{name}.toml").open("rb") as file:
        return list(tomllib.load(file)[key])
