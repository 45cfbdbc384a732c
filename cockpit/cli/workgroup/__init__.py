"""`cockpit workgroup`. Its commands are declared in the two modules that this imports."""

from cockpit.cli.workgroup import entries, group

__all__ = ["entries", "group"]
