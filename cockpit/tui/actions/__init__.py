"""Everything that the operator can do. One table feeds the keys, the palette, the footer and the help."""

from cockpit.tui.actions import (
    agents,
    answering,
    judging,
    kept,
    looking,
    mail,
    memory,
    method,
    moving,
    prompting,
    reading,
    record,
    research,
    rules,
    testing,
    workgroup,
)
from cockpit.tui.actions.table import Action

ACTIONS: dict[str, Action] = {
    action.id: action
    for module in (
        answering,
        prompting,
        agents,
        research,
        testing,
        judging,
        method,
        looking,
        reading,
        mail,
        workgroup,
        memory,
        kept,
        rules,
        record,
        moving,
    )
    for action in module.actions
}
