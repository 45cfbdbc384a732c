"""A profile: how to start one agent CLI, read its screen, and hear its replies. docs/profiles.md is the manual."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, model_validator

BUILT_IN = Path(__file__).with_name("profiles")

ScreenState = Literal["starting", "idle", "working", "approval", "blocked", "limited", "unknown"]
State = Literal[ScreenState, "dead", "external", "unreachable"]
SignalKind = Literal["started", "submitted", "approval", "finished", "failed", "compacted", "cleared"]


def _compile(written: object) -> object:
    try:
        return re.compile(written, re.MULTILINE) if isinstance(written, str) else written
    except (re.error, RecursionError, OverflowError) as error:
        raise ValueError(f"not a regular expression: {error}") from error


def _check_key(name: str) -> str:
    if not re.fullmatch(r"[\w-]+", name, re.ASCII):
        raise ValueError("not a tmux key name. Use one such as Escape or C-c")
    return name


Regex = Annotated[re.Pattern[str], BeforeValidator(_compile)]
Key = Annotated[str, AfterValidator(_check_key)]
FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
Seconds = Annotated[float, Field(ge=0, le=3600)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, protected_namespaces=())


class InputBox(_Table):
    """The shape of the place where prompts are typed, at the foot of the screen."""

    first_line: Regex
    # Must match the lines just above the box, to their end. What it matches belongs to the box.
    above: Regex | None = None
    below: Regex = re.compile(r"^$")
    footer_lines: int = Field(default=4, ge=0)
    footer: Regex | None = None
    # Matches the CLI's own last line. While it shows, the lines above it are a status line or a notice, not a menu.
    last_line: Regex | None = None
    # For a box with no other sure sign: its last line must match this, and hold the cursor.
    ends_at_cursor: Regex | None = None
    placeholder: Regex | None = None


class Rule(_Table):
    """Fires when every condition that it gives holds."""

    name: str
    state: ScreenState
    input_box: bool | None = None
    region: Literal["screen", "tail", "footer", "cursor"] = "tail"
    text: Regex | None = None
    title: Regex | None = None
    signal: SignalKind | None = None
    signal_seconds: Seconds | None = None
    quiet_seconds: Seconds | None = None
    note: str = ""

    @model_validator(mode="after")
    def _idle_needs_evidence(self) -> Self:
        evidence = (self.input_box, self.text, self.title, self.signal, self.quiet_seconds)
        if self.state == "idle" and not any(evidence):
            raise ValueError("it would call every screen idle, dialogs too. Give it a condition, such as text")
        return self


class Launch(_Table):
    command: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    new_args: tuple[str, ...] = ()
    resume_args: tuple[str, ...] = ()
    # Whether it can take up a conversation that was held in another folder.
    resumes_anywhere: bool = False
    model_args: tuple[str, ...] = ()
    # For a read-only agent. They come after the agent's own arguments, so that they win.
    read_only_args: tuple[str, ...] = ()
    # By name, the text of each file that the arguments find in the folder `{files}`.
    files: dict[FileName, str] = {}
    # In place of `{hook_settings}` and its flag, when the agent's own arguments or wrapper script use that flag.
    hook_plugin_args: tuple[str, ...] = ()
    # Given along with the hooks: settings without which the screen can't be read.
    settings: dict[str, JsonValue] = {}
    env: dict[str, str] = {}
    unset_env: tuple[str, ...] = ()
    # The variables that say where the CLI keeps its conversations, and those that log it in.
    home_env: tuple[str, ...] = ()
    login_env: tuple[str, ...] = ()
    install_hint: str = ""
    start_seconds: Seconds = 30
    # How long a launch's first idle screen must last, for a CLI that may cover it with one more dialog.
    settle_seconds: Seconds = 0


class Typing(_Table):
    # Put a line with the prompt's id before the text and a plain line after it.
    framed: bool = False
    # Matches the places where a backslash must go, to keep text from acting as the CLI's syntax.
    escape: Regex | None = None
    enter_delay: Seconds = 0.3
    # How long a new dialog ignores keys.
    answer_delay: Seconds = 0
    interrupt_key: Key = "C-c"
    clear_key: Key = "C-u"
    # A second press of `clear_key` within this time would quit the CLI.
    quit_seconds: Seconds = 0
    # For a user who has bound Enter, or `interrupt_key`, to something else. Tried once the usual key has failed.
    other_submit_keys: tuple[Key, ...] = ()
    other_interrupt_key: Key | None = None
    # Refuses an approval whose own choice for that is out of sight.
    refuse_key: Key | None = None


class Replies(_Table):
    """`hook` takes a reply from the finishing hook's payload; the other three name a transcript format."""

    source: Literal["outbox", "hook", "claude-transcript", "gemini-chat", "codex-rollout"] = "outbox"
    field: str = "last_assistant_message"
    hooks: dict[str, SignalKind] = {}
    # For a CLI with no settings flag: the file in the working folder that the hooks are merged into.
    # For Gemini's, the project is left alone, and they go into that file in a private home.
    project_settings: str = ""
    # No hook reports a compaction, so the transcript that the hooks name, Codex's or Gemini's, is followed for it.
    # Gemini's PreCompress hook is of no use: it fires on every turn, whether or not anything is compressed.
    compacts_in_transcript: bool = Field(default_factory=lambda given: given.get("source") == "gemini-chat")


class Mcp(_Table):
    """How the CLI is told of the cockpit's MCP server, and that it need not ask before calling that server's tools."""

    args: tuple[str, ...] = ()
    allow_args: tuple[str, ...] = ()
    # Further keys for the server's entry in a JSON file, such as a time limit.
    keys: dict[str, bool | int | str | list[str]] = {}
    # For a CLI with no flag: merge an entry into `replies.project_settings`, with these further keys.
    in_project_settings: bool = False
    allow_keys: dict[str, bool | str | list[str]] = {}


class Tools(_Table):
    """The CLI's hooks around a tool call, and the answers that it takes from them."""

    before: str = ""
    after: str = ""
    # The hook that fires in place of `after` when the tool fails. Its output can't be replaced.
    failure: str = ""
    # For a CLI that is given its hooks by flags: added once for each of the three.
    args: tuple[str, ...] = ()
    # The members of a tool's response, at any depth, that hold the text which the model reads.
    output_keys: tuple[str, ...] = ()
    # The CLI drops a note that comes with a replacement, so the note goes inside it.
    replace_drops_context: bool = False
    # What the hook prints. "{text}", "{event}" and "{response}" (the response, with the text in it) are filled in.
    answers: dict[Literal["deny", "ask", "approve", "replace", "context"], dict[str, Any]] = {}

    def events(self, moment: str) -> list[str]:
        return [event for event in ([self.before] if moment == "before" else [self.after, self.failure]) if event]


class Reading(_Table):
    # The tail starts at the last line that matches `entry` or, when there is no input box, `dialog`.
    entry: Regex | None = None
    dialog: Regex | None = None
    # With no input box: what the cursor's line looks like when someone has half typed something.
    draft: Regex | None = None


class Profile(_Table):
    name: str
    description: str = ""
    pane: bool = True
    launch: Launch = Field(default_factory=Launch)
    typing: Typing = Field(default_factory=Typing)
    replies: Replies = Field(default_factory=Replies)
    mcp: Mcp = Field(default_factory=Mcp)
    tools: Tools = Field(default_factory=Tools)
    screen: Reading = Field(default_factory=Reading)
    input_box: tuple[InputBox, ...] = ()
    rule: tuple[Rule, ...] = ()
