"""Brenner Cockpit. This is an application: script it through the `cockpit` command, not these modules."""

__all__ = ["__version__"]
__version__ = "0.1.0"
