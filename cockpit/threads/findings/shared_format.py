"""The base of the JSON files that other tools also write."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator


class SharedFormat(BaseModel):
    """Unknown members are kept, and null means absent."""

    model_config = ConfigDict(extra="allow", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        return {name: value for name, value in data.items() if value is not None} if isinstance(data, dict) else data
