"""Everything that the operator can do. One table feeds the keys, the palette, the footer and the help."""

from cockpit.tui.actions import agents, looking, moving, prompting, research, testing, workgroup
from cockpit.tui.actions.table import Action

ACTIONS: dict[str, Action] = {
    action.id: action
    for module in (prompting, agents, research, testing, looking, workgroup, moving)
    for action in module.actions
}
