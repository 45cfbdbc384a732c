"""Settings: `COCKPIT_*` variables, then the lab's cockpit.toml, then the user's, then these defaults."""

import os
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cockpit.errors import CockpitError
from cockpit.lab import places, ui_defaults
from cockpit.lab.tomlfile import TomlFile, describe, overlay

Mode = Literal["off", "shadow", "active"]
Moment = Literal["before", "after"]
REFLEXES = ("gate", "sanitize", "verify", "select", "focus", "pulse", "steer")
# The reflexes that run before and after each tool call. With all of a moment's off, a CLI is not given that hook.
HOOKED: dict[Moment, tuple[str, ...]] = {"before": ("gate",), "after": ("sanitize", "verify", "focus", "pulse")}


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True, protected_namespaces=())


class PaneSettings(Table):
    watch: Literal["auto", "control", "poll"] = "auto"
    width: int = Field(default=100, ge=50, le=500)
    height: int = Field(default=36, ge=14, le=200)
    stall_seconds: float = Field(default=300, gt=0)
    background_seconds: float = Field(default=600, gt=0)


class LintSettings(Table):
    min_hypotheses: int = Field(default=2, ge=0)
    max_hypotheses: int = Field(default=5, ge=1)
    severity: dict[str, Literal["error", "warning", "info", "off"]] = {}


class RoundSettings(Table):
    repairs: int = Field(default=2, ge=0)
    blocked_seconds: float = Field(default=120, gt=0)


class MailSettings(Table):
    wake_limit: int = Field(default=5, ge=0)
    ack_seconds: float = Field(default=1800, gt=0, le=1e9)


class McpSettings(Table):
    access: Literal["allow", "ask", "off"] = "allow"


class MemorySettings(Table):
    token_budget: int = Field(default=2000, ge=200, le=100_000)
    kickoff: bool = True


class RuleSettings(Table):
    min_overrides: int = Field(default=3, ge=1)
    consent: Literal["operator", "named"] = "operator"
    repeats: int = Field(default=3, ge=1)
    max_cases: int = Field(default=20, ge=2)
    allow_attested: bool = True


class CoachSettings(Table):
    level: Literal["auto", "beginner", "intermediate", "advanced", "off"] = "auto"


class NotifySettings(Table):
    bell: bool = True
    terminal: bool = False
    desktop: bool = False
    command: str = ""


class ReflexSettings(Table):
    gate: Mode = "shadow"
    sanitize: Mode = "shadow"
    verify: Mode = "shadow"
    select: Mode = "shadow"
    focus: Mode = "shadow"
    pulse: Mode = "shadow"
    steer: Mode = "shadow"
    auto_approve: bool = False
    policy: str = ""
    judge: str = ""
    judge_seconds: float = Field(default=5, gt=0, le=30)
    judge_calls: int = Field(default=200, ge=0)
    focus_characters: int = Field(default=8000, ge=2000)
    pulse_repeats: int = Field(default=3, ge=2, le=10)
    pulse_rounds: int = Field(default=2, ge=1)
    # By profile.
    cheaper_models: dict[str, str] = {}
    switch_models: bool = False

    def mode(self, reflex: str) -> Mode:
        mode: Mode = getattr(self, reflex)
        return mode

    def hooked(self) -> list[Moment]:
        return [moment for moment, names in HOOKED.items() if any(self.mode(name) != "off" for name in names)]


class SearchSettings(Table):
    semantic: bool = True
    model: str = "Xenova/all-MiniLM-L6-v2"


class TeamSettings(Table):
    # Empty: the login name in a shared lab, and the machine's name.
    operator: str = Field(default="", max_length=60, pattern=r"^[^\x00-\x1f\x7f-\x9f]*$")
    host: str = Field(default="", max_length=40, pattern=r"^([^\W_][\w-]*)?$")
    remote_prompts: bool = True
    remote_approvals: bool = True
    remote_watching: bool = True
    remote_control: bool = False
    silence_seconds: float = Field(default=15, ge=2, le=3600)


class UiSettings(Table):
    theme: str = ui_defaults.THEME
    layout: str = ui_defaults.LAYOUT
    ascii: bool = ui_defaults.ASCII


class StoreSettings(Table):
    url: str = Field(default="", repr=False)
    password: str = Field(default="", repr=False)


class StoreOnly(Table):
    model_config = ConfigDict(extra="ignore")

    store: StoreSettings = Field(default_factory=StoreSettings)


class Settings(Table):
    panes: PaneSettings = Field(default_factory=PaneSettings)
    lint: LintSettings = Field(default_factory=LintSettings)
    rounds: RoundSettings = Field(default_factory=RoundSettings)
    mail: MailSettings = Field(default_factory=MailSettings)
    mcp: McpSettings = Field(default_factory=McpSettings)
    memory: MemorySettings = Field(default_factory=MemorySettings)
    rules: RuleSettings = Field(default_factory=RuleSettings)
    coach: CoachSettings = Field(default_factory=CoachSettings)
    notify: NotifySettings = Field(default_factory=NotifySettings)
    reflexes: ReflexSettings = Field(default_factory=ReflexSettings)
    search: SearchSettings = Field(default_factory=SearchSettings)
    store: StoreSettings = Field(default_factory=StoreSettings)
    team: TeamSettings = Field(default_factory=TeamSettings)
    ui: UiSettings = Field(default_factory=UiSettings)
    snippets: dict[str, str] = {}


def load_settings(lab_root: Path | None) -> Settings:
    data: dict[str, Any] = {}
    for path in places.settings_files(lab_root):
        if path.exists():
            file = TomlFile.read(path)
            file.validate(Settings)
            data = overlay(data, file.data)
    for table, field in Settings.model_fields.items():
        for key in getattr(field.annotation, "model_fields", ()):
            if value := os.environ.get(f"COCKPIT_{table}_{key}".upper()):
                data = overlay(data, {table: {key: value}})
    try:
        return Settings.model_validate(data)
    except ValidationError as error:
        location, problem = describe(error, Settings)
        raise CockpitError("BAD_CONFIG", f"COCKPIT_{'_'.join(map(str, location)).upper()} {problem}.") from error
