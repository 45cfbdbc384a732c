"""A tool hook's payload in one shape, and an answer in the shape that the profile says its CLI takes."""

import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from panes.profile import Tools

_STATUS = re.compile(r"^(?:Exit [Cc]ode:?|Process exited with code) (-?\d{1,5})$", re.MULTILINE)


@dataclass(frozen=True)
class ToolCall:
    name: str
    input: dict[str, Any]
    cwd: str
    event: str = ""
    # The rest is known only after the tool has run.
    response: Any = None
    output: str = ""
    # None where the CLI does not say.
    failed: bool | None = None
    payload: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def command(self) -> str:
        """The command line, for a shell tool."""
        return next((text for key in ("command", "cmd") if isinstance(text := self.input.get(key), str)), "")


def read_call(tools: Tools, payload: Any) -> ToolCall:
    """Raises ValueError for what is not a tool hook's payload."""
    match payload:
        case {"tool_name": str(name), "tool_input": dict(given), "cwd": str(cwd), "hook_event_name": str(event)}:
            response = payload.get("tool_response", payload.get("error"))
            output = "\n".join(text for holder, key in _texts(tools, [response], 0) if (text := holder[key]))
            return ToolCall(name, given, cwd, event, response, output, _failed(tools, event, response, output), payload)
    raise ValueError("it needs a tool_name, a tool_input, a cwd and a hook_event_name")


def can_replace(tools: Tools, call: ToolCall) -> bool:
    return "replace" in tools.answers and call.event != tools.failure and any(_texts(tools, [call.response], 0))


def answer(tools: Tools, call: ToolCall, **texts: str) -> dict[str, Any]:
    """Each keyword names one of the profile's answers. One that the CLI does not take is left out."""
    whole: dict[str, Any] = {}
    if tools.replace_drops_context and texts.keys() >= {"replace", "context"}:
        texts["replace"] += f"\n\n{texts.pop('context')}"
    for name, template in tools.answers.items():
        if name in texts:
            values = {"{text}": texts[name], "{event}": call.event}
            response = _holding(tools, call.response, texts[name]) if name == "replace" else None
            for key, value in _filled(template, values | {"{response}": response}).items():
                whole[key] = whole.get(key, {}) | value if isinstance(value, dict) else value
    return whole


def _filled(template: Any, values: dict[str, Any]) -> Any:
    if isinstance(template, dict):
        return {key: _filled(value, values) for key, value in template.items()}
    return values.get(template, template) if isinstance(template, str) else template


def _texts(tools: Tools, holder: Any, key: str | int) -> Iterator[tuple[Any, str | int]]:
    """Where the text that the model would read is, under `holder[key]`."""
    value = holder[key]
    if isinstance(value, str):
        yield holder, key
    elif isinstance(value, list | dict):
        for inner in range(len(value)) if isinstance(value, list) else filter(value.__contains__, tools.output_keys):
            yield from _texts(tools, value, inner)


def _holding(tools: Tools, response: Any, text: str) -> Any:
    """The response in its own shape, with this text in place of all that it had."""
    box = [copy.deepcopy(response)]
    for place, (holder, key) in enumerate(list(_texts(tools, box, 0))):
        holder[key] = "" if place else text
    return box[0]


def _failed(tools: Tools, event: str, response: Any, output: str) -> bool | None:
    if tools.failure:
        return event == tools.failure
    if isinstance(response, dict) and (response.get("error") or response.get("isError")):
        return True
    statuses = _STATUS.findall(output[:300] + "\n" + output[-300:])
    return int(statuses[-1]) != 0 if statuses else None
