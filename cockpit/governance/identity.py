"""Who someone is, and whether they may decide."""

import re
import unicodedata

from cockpit.errors import CockpitError, Refused
from cockpit.lab.names import OPERATOR

HUMAN, GROUP, AGENT = "human:", "mission_group:", "agent:"
THE_OPERATOR = HUMAN + OPERATOR
_IDENTITY = re.compile(r"[a-z_]{1,30}:[^\W_][\w.@+' -]{0,119}")


def spelled(written: str) -> str:
    """In lower case. A bare name is a person's."""
    name = " ".join(unicodedata.normalize("NFC", written).lower().split())
    if not _IDENTITY.fullmatch(name := name if ":" in name else HUMAN + name):
        raise CockpitError("BAD_IDENTITY", f"{written[:100]!r} is not an identity. Write one such as human:ada.")
    return name


def of_actor(actor: str) -> str:
    return THE_OPERATOR if actor == OPERATOR else AGENT + actor.lower()


def decider(written: str | None) -> str:
    fix = "Give --approver human:NAME or mission_group:NAME."
    if not (written or "").strip():
        raise Refused("NO_APPROVER", f"Nobody is named as the approver, so nothing was changed. {fix}")
    if not written or not written.strip().lower().startswith((HUMAN, GROUP)):
        raise Refused("NOT_A_PERSON", f"Only people decide, release and recall, and {written!r:.100} names none. {fix}")
    return spelled(written)


def in_namespace(written: str, namespace: str) -> str:
    if not (name := spelled(written if ":" in written else namespace + written)).startswith(namespace):
        raise Refused("NOT_A_PERSON", f"{name} can't stand here. Write {namespace}NAME.")
    return name


def outside_a_pane(actor: str) -> None:
    if actor != OPERATOR:
        fix = "Run this outside an agent's pane. An agent can use `cockpit rules active` and `cockpit rules propose`."
        raise Refused("OPERATOR_ONLY", f"Only people review, decide, test, release and recall rules. {fix}")
