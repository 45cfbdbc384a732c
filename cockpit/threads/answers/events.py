"""The events of an inquiry, which is one thread's run of `cockpit ask`."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from cockpit.ledger.events import Body

Outcome = Literal["confirmed", "supported", "unresolved", "not_reproduced", "stopped"]
Stage = Literal["hypothesise", "design", "challenge"]
PatchResult = Literal["cures", "fails", "breaks_guard", "held", "other_cause", "inconclusive"]
# By path, the size and the SHA-256 of each file that a run wrote.
Written = dict[str, tuple[int, str]]


class _Part(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


class Terms(_Part):
    """What the operator gave with the question. Rounds and budgets count from the latest start or resumption."""

    check: str = ""
    guard: str = ""
    setup: str = ""
    protect: list[str] = []
    allow_edit: list[str] = []
    # The held patches that the operator has judged to be true fixes, by the digest of each as it was offered.
    admitted: list[str] = []
    allow_paths: list[str] = []
    allow_ports: list[int] = []
    allow_env: list[str] = []
    rounds: int = 4
    # The limit for one turn or one run.
    timeout: float = 900
    repeat: int | None = None
    budget_turns: int | None = None
    budget_seconds: float | None = None
    # The agents stay in their panes at the end.
    keep_agents: bool = False


class Source(_Part):
    """The state of the project that was studied."""

    commit: str = ""
    # Where commands run, from the project's root.
    folder: str = "."
    fingerprint: str = ""
    # A diff from the commit, and the changed files that it does not hold.
    uncommitted: str = ""
    left_out: list[str] = []


class AskStarted(Body):
    KIND = "ask.started"
    terms: Terms
    source: Source


class AskResumed(Body):
    KIND = "ask.resumed"
    terms: Terms
    reason: str
    # Set if the project was frozen anew, as it is until a round has opened.
    source: Source | None = None


class SetupRan(Body):
    KIND = "ask.setup_ran"
    command: str


class CheckRan(Body):
    """The check was run on the project as it stands. With a failure, it is frozen as the thread's check."""

    KIND = "ask.check_ran"
    command: str
    author: str
    runs: int
    failures: int
    # Why its runs count for nothing.
    void: str = ""
    # Of the run that failed, or else of the last.
    exit_code: int = 0
    seconds: float = 0
    output: str = ""
    written: Written = {}


class GuardResult(_Part):
    exit_code: int
    # Single tests, as far as the output names or counts them.
    failed: list[str] = []
    passed: list[str] = []
    passed_count: int | None = None
    failed_count: int | None = None
    # It ended at a failure, with tests left to run.
    stopped_early: bool = False


class GuardRan(Body):
    """The guard was run on the project as it stands. Unless it is void, it is frozen as the thread's guard."""

    KIND = "ask.guard_ran"
    command: str
    author: str
    result: GuardResult
    void: str = ""


class Arm(_Part):
    """The check's runs with a patch, or those without it."""

    runs: int = 0
    failures: int = 0
    # The median.
    seconds: float = 0


class PatchTried(Body):
    KIND = "ask.patch_tried"
    hypothesis: str
    author: str
    # Digests: of the patch as it was offered, and of all else that the result depends on.
    offered: str
    basis: str
    result: PatchResult
    reason: str
    # What was tried in the end: without protected files, and without the hunks that the cure does not need.
    patch: str = ""
    patch_id: str = ""
    dropped: list[str] = []
    restored: list[str] = []
    # The files whose change the operator would have to admit.
    held: list[str] = []
    without: Arm = Arm()
    patched: Arm = Arm()
    guard: str = ""
    guard_counts: bool = False
    # What the challenger and the reader should know about the runs.
    remarks: list[str] = []
    changes_output: bool = False
    output: str = ""
    sandboxed: bool = True


class StageOpened(Body):
    """A round of the inquiry. A challenge names what is challenged: a hypothesis, its wording and its patch."""

    KIND = "ask.stage_opened"
    round: int
    stage: Stage
    agents: list[str]
    hypothesis: str = ""
    subject: str = ""
    # The challenger's conversation is a new one.
    fresh: bool = False


class PassedOver(Body):
    KIND = "ask.passed_over"
    round: int
    agent: str
    reason: str


class StageClosed(Body):
    KIND = "ask.stage_closed"
    round: int
    answered: list[str]


class RunRequested(Body):
    """With no sandbox, commands wait for the operator's approval."""

    KIND = "ask.run_requested"
    agent: str
    request: str


class RunAnswered(Body):
    KIND = "ask.run_answered"
    request_seq: int
    granted: bool


class CheckAccepted(Body):
    """The operator agrees that an agent's check shows the problem."""

    KIND = "ask.check_accepted"
    command: str


class AskEnded(Body):
    KIND = "ask.ended"
    outcome: Outcome
    reason: str
    hypothesis: str = ""


class PatchApplied(Body):
    KIND = "ask.patch_applied"
    hypothesis: str


class Verdict(_Part):
    hypothesis: str
    condition: str
    verdict: Literal["matched", "violated", "void"]
    # The values that the condition names, or why it is void.
    observed: str
    # The condition was written when an earlier result of its test was already known.
    late: bool = False


class TestJudged(Body):
    """A test's runs were held against its conditions. Any thread may have these."""

    KIND = "experiment.judged"
    test: str
    # A digest of all that was run and judged, so that nothing is run twice. For a run by hand, its result's id.
    basis: str
    command: str
    folder: str = ""
    rev: str = ""
    patch: str = ""
    patch_id: str = ""
    patch_of: str = ""
    # A violation counts against the patch, and not against the hypothesis.
    about_patch: bool = False
    control: str = ""
    runs: int = 1
    # The event that holds the deciding run's output, and how that run ended.
    output_seq: int | None = None
    exit_code: int = 0
    seconds: float = 0
    # Why the runs count for nothing.
    void: str = ""
    verdicts: list[Verdict] = []
