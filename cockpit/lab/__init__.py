"""Finds a lab, loads its configuration, and opens its ledger and index."""

from cockpit.lab import pydantic_plugins

pydantic_plugins.turn_off()
