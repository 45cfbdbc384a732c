"""Imports the official SDK quickly."""

import importlib

from pydantic import BaseModel


def load() -> None:
    """It defines hundreds of models, for three versions of the protocol. Here each is built only if it is used."""
    BaseModel.model_config["defer_build"] = True
    try:
        importlib.import_module("mcp.server")
    finally:
        del BaseModel.model_config["defer_build"]
