"""What Focus cut and Select left out."""

from typing import Annotated, Any

from cockpit.errors import CockpitError
from cockpit.mcp.caller import Caller
from cockpit.mcp.toolbox import TOOLS, Id, Limit, about, tool
from cockpit.protocol.phrases import did_you_mean


@tool(read_only=True)
def read_output(
    caller: Caller,
    output_id: Id,
    start_line: Limit = 1,
    lines: Annotated[Limit, about("How many lines, or matches")] = 200,
    search: Annotated[str, about("Only lines that hold this text, in any letter case")] = "",
) -> dict[str, Any]:
    """Page or search the whole of an output that the cockpit cut. Nothing is run again."""
    from cockpit.threads.reflexes import kept

    return kept.read(caller.lab, output_id, caller.acting(), start=start_line, count=lines, search=search)


@tool()
def ask_for(caller: Caller, need: Annotated[str, about("A name, or what you want to do. Empty lists all")] = "") -> Any:
    """Get more of the lab's tools (search, memory, workgroup, reservations), the project's skills, or method cards."""
    from cockpit.threads.reflexes import selecting

    found = selecting.ask_for(caller.lab, caller.reading(), need)
    for one in found:
        if need.strip() and one["kind"] == "tool":
            one |= {"summary": TOOLS[one["name"]].description, "arguments": TOOLS[one["name"]].schema}
    return found


@tool()
def use_tool(caller: Caller, name: str, arguments: dict[str, Any] | None = None) -> Any:
    """Call one of the lab's tools that is not in your list. ask_for gives its arguments."""
    if name not in (known := TOOLS.keys() - {"use_tool"}):
        raise CockpitError(
            "UNKNOWN_TOOL", f"There is no tool {name[:80]!r}.{did_you_mean(name.lower(), known)} ask_for lists them."
        )
    return TOOLS[name].call(caller, arguments or {})
