"""The sentences about a hypothesis's evidence that prompts, progress and the answer share."""

from collections.abc import Sequence

from cockpit.protocol.artifact import Item
from cockpit.protocol.phrases import counted
from cockpit.threads.answers.events import PatchTried
from cockpit.threads.answers.standing import Standing

_MOST_LISTED = 6


def listed(names: Sequence[str]) -> str:
    """Return names as `a, b and c`."""
    shown = [*names[:_MOST_LISTED], *([f"{len(names) - _MOST_LISTED} more"] if names[_MOST_LISTED:] else [])]
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def arms(tried: PatchTried) -> str:
    """Return the numbers of a patch's trial."""
    without, patched = tried.without, tried.patched
    return (
        f"Without the patch the check failed in {without.failures} of {counted(without.runs, 'run')} (median "
        f"{without.seconds:.3g} s). "
        f"With it, the check failed in {patched.failures} of {patched.runs} (median {patched.seconds:.3g} s)."
    )


def trial(standing: Standing, tried: PatchTried) -> str:
    """Return what became of a patch, as words that follow "its patch"."""
    if tried.result == "cures" and (objection := standing.objection_to(tried)):
        failed = next(one for one in objection.verdicts if one.verdict == "violated")
        return (
            f"passes the check, but {objection.test} showed that it is no fix: "
            f"`{failed.condition}` did not hold ({failed.observed})"
        )
    if tried.result == "cures":
        return "cures the problem"
    undone = f"; its changes to {listed(tried.restored)} were undone first" if tried.restored else ""
    heading = {"held": "waits for the operator", "inconclusive": "could not be judged"}.get(tried.result, "is no cure")
    check, timing = standing.inquiry.check, ""
    if check and standing.inquiry.is_only_faster(tried):
        timing = f", though it took {tried.patched.seconds:.3g} s in place of {check.seconds:.3g} s"
    return f"{heading}: {tried.reason}{timing}{undone}"


def evidence(standing: Standing, item: Item) -> str:
    """Return what has been found about a living hypothesis."""
    survived = standing.survived_tests(item)
    sentences = [f"It survived {listed(survived)}."] if survived else []
    if tried := standing.cure(item) or next(reversed(standing.trials(item)), None):
        sentences.append(f"Its patch {trial(standing, tried)}.")
    else:
        sentences.append("Its patch was not tried." if standing.offers(item) else "It has no patch.")
    return " ".join(sentences)
