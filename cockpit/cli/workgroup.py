"""`cockpit workgroup`. Its commands are declared in the two modules that this imports."""

from cockpit.cli import workgroup_entries, workgroup_group

__all__ = ["workgroup_entries", "workgroup_group"]
