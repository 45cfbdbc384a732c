"""The errors that reach a user. Each message names the cause and the fix."""


class CockpitError(Exception):
    """Bad usage or unreadable input."""

    status = 2

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        # Further members of the error's JSON.
        self.details: dict[str, object] = {}


class Refused(CockpitError):
    """A well-formed request whose answer is no."""

    status = 1


class RoundBlind(Refused):
    def __init__(self, cause: str) -> None:
        super().__init__("ROUND_BLIND", f"{cause} Try again when everyone has answered.")


class StoreAway(CockpitError):
    """The database can't be reached just now. Whatever keeps running tries again."""


class NewerFormat(CockpitError):
    """Something stored by a later release, which this one could misread."""

    def __init__(self, what: str, found: object, known: object) -> None:
        super().__init__(
            "NEWER_FORMAT",
            f"{what} has format version {found}, and this cockpit reads up to {known}. Upgrade brenner-cockpit.",
        )
