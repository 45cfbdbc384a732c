"""`cockpit rules`. Its commands are declared in the order of the loop."""

from cockpit.cli.rules import learning, releasing, signing

__all__ = ["learning", "releasing", "signing"]
