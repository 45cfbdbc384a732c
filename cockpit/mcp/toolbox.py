"""How a tool is declared: a typed function, whose signature is its schema and whose docstring an agent reads."""

import inspect
import json
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from cockpit.errors import CockpitError
from cockpit.mcp.caller import Caller
from cockpit.protocol.phrases import did_you_mean

F = TypeVar("F", bound=Callable[..., Any])
Schema = dict[str, Any]

Id = Annotated[int, Field(ge=0, lt=2**53)]
Limit = Annotated[int, Field(ge=1)]

ProjectKey = Annotated[str, Field(description="Not needed")]
OwnName = Annotated[str, Field(description="You. Not needed")]
ThreadId = Annotated[str, Field(description="Default: your thread")]

_NAMES_THE_CALLER = ("sender_name", "agent_name")
_IMPLIED = ("project_key", "thread_id", *_NAMES_THE_CALLER)
_CONFIG = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, protected_namespaces=())


def about(description: str) -> Any:
    return Field(description=description)


@dataclass
class Tool:
    """`ignores` are arguments that another server's prompts pass, and that mean nothing here."""

    name: str
    function: Callable[..., Any]
    read_only: bool = False
    ignores: Collection[str] = ()

    @property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @cached_property
    def schema(self) -> Schema:
        return _simplified(self._model.model_json_schema())

    @property
    def usage(self) -> str:
        required = self.schema.get("required", ())
        names = (name + "?" * (name not in required) for name in self.schema["properties"] if name not in _IMPLIED)
        return f"{self.name}({', '.join(names)})"

    def call(self, caller: Caller, arguments: dict[str, Any]) -> Any:
        known = self.schema["properties"]
        given = {name: value for name, value in arguments.items() if value is not None and name not in self.ignores}
        # Any tool may be told the project and the caller, whether or not it needs them.
        if isinstance(key := given.get("project_key") if "project_key" in known else given.pop("project_key", ""), str):
            caller.check_project(key)
        for name in _NAMES_THE_CALLER:
            if name in given and name not in known:
                caller.acting(str(given.pop(name)))
        try:
            checked = self._model.model_validate(
                {name: _as_meant(value, known.get(name, {})) for name, value in given.items()}
            )
        except ValidationError as error:
            problems = " ".join(_problem(one, known) for one in error.errors()[:5])
            raise CockpitError("BAD_ARGUMENTS", f"{problems} Call {self.usage}.") from error
        return self.function(caller, **dict(checked))

    @cached_property
    def _model(self) -> type[BaseModel]:
        hints = get_type_hints(self.function, include_extras=True)
        fields: dict[str, Any] = {
            one.name: (hints[one.name], ... if one.default is one.empty else one.default)
            for one in list(inspect.signature(self.function).parameters.values())[1:]
        }
        return create_model(self.name, __config__=_CONFIG, **fields)


@dataclass
class Group:
    """Several operations behind one tool, chosen by `action`, so that the list of tools stays short."""

    name: str
    summary: str
    actions: dict[str, Tool] = field(default_factory=dict)
    read_only = False

    def action(self, name: str) -> Callable[[F], F]:
        def register(function: F) -> F:
            self.actions[name] = Tool(name, function)
            return function

        return register

    @property
    def description(self) -> str:
        lines = (f"- {one.usage}: {one.description}" for one in self.actions.values())
        return "\n".join([f"{self.summary} Set `action` to one of these; ? marks an optional argument.", *lines])

    @cached_property
    def schema(self) -> Schema:
        """One flat object: not every CLI passes a union of objects on to its model."""
        properties: Schema = {"action": {"type": "string", "enum": list(self.actions)}}
        for one in self.actions.values():
            for name, schema in one.schema["properties"].items():
                properties.setdefault(name, {key: value for key, value in schema.items() if key != "default"})
        return {"type": "object", "properties": properties, "required": ["action"]}

    def call(self, caller: Caller, arguments: dict[str, Any]) -> Any:
        wanted = str(arguments.get("action") or "").strip().lower().replace("-", "_")
        if wanted not in self.actions:
            cause = f"{self.name} has no action {wanted[:40]!r}." if wanted else f"{self.name} needs an action."
            raise CockpitError("UNKNOWN_ACTION", f"{cause} Use one of: {', '.join(self.actions)}.")
        chosen = self.actions[wanted]
        # Some models fill in every argument of the flat schema, with blanks for the other actions'.
        unused = self.schema["properties"].keys() - chosen.schema["properties"].keys()
        own = {name: value for name, value in arguments.items() if name != "action" and (value or name not in unused)}
        return chosen.call(caller, own)


# In the order in which they are listed.
TOOLS: dict[str, Tool | Group] = {}


def tool(*, read_only: bool = False, ignores: Collection[str] = ()) -> Callable[[F], F]:
    """The function takes a Caller first. It returns JSON values, among them Listings, or raises a CockpitError."""

    def register(function: F) -> F:
        TOOLS[function.__name__] = Tool(function.__name__, function, read_only, ignores)
        return function

    return register


def group(name: str, summary: str) -> Group:
    TOOLS[name] = made = Group(name, summary)
    return made


def _simplified(schema: Schema) -> Schema:
    """The part of JSON Schema that all three CLIs take. Bounds are left to the check, whose errors state them."""
    if "anyOf" in schema:
        schema = next(one for one in schema["anyOf"] if one.get("type") != "null") | schema
    simple = {key: schema[key] for key in ("type", "enum", "description", "required") if key in schema}
    if schema.get("default") not in (None, "", [], (), False):
        simple["default"] = schema["default"]
    if "items" in schema:
        simple["items"] = _simplified(schema["items"])
    if "properties" in schema:
        simple["properties"] = {name: _simplified(one) for name, one in schema["properties"].items()}
    elif schema.get("type") == "object":
        simple["additionalProperties"] = True
    return simple


def _as_meant(value: Any, schema: Schema) -> Any:
    """Models write a list as its one member or as JSON text, and a choice in any letter case."""
    if schema.get("type") == "array" and not isinstance(value, list):
        if isinstance(value, str) and value.lstrip().startswith("["):
            with suppress(ValueError, RecursionError):
                return json.loads(value)
        return [] if value == "" else [value]
    if isinstance(value, str):
        return next((one for one in schema.get("enum", ()) if one.casefold() == value.strip().casefold()), value)
    return value


def _problem(error: Any, known: Collection[str]) -> str:
    name = ".".join(map(str, error["loc"]))[:80]
    if error["type"] == "extra_forbidden":
        return f"There is no argument {name!r}.{did_you_mean(name.lower(), known)}"
    return f"{name} is missing." if error["type"] == "missing" else f"{name}: {error['msg']}."
