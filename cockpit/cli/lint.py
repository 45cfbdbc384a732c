"""`cockpit lint`."""

from cockpit.cli.framework import Answer, Call, arg, command, flag, path, table, warn
from cockpit.lab.lab import find_root, is_lab
from cockpit.lab.settings import load_settings
from cockpit.protocol.lint import Rule, fold, listed
from cockpit.protocol.phrases import tally
from cockpit.threads import review


@command(
    "lint",
    "Check a thread's artifact, or a Markdown or JSON artifact file",
    arg("file", "an artifact file", nargs="?", type=path),
    arg("--explain", "say what a rule demands", metavar="ID"),
    flag("--rules", "list the rules"),
)
def lint(call: Call) -> Answer:
    if call.args.explain:
        rule = review.rule_named(call.args.explain)
        return Answer(_rule_json(rule), f"{rule.id} ({rule.severity})\n{rule.demand}\nFix: {rule.fix}")
    if call.args.rules:
        rules = listed()
        return Answer(list(map(_rule_json, rules)), table([rule.id, rule.demand] for rule in rules))
    settings = load_settings(root := find_root(call.args.lab))
    for unknown in review.unknown_rules(settings):
        warn(f"[lint.severity] names {unknown}, which is not a rule. `cockpit lint --rules` lists them.")
    if call.args.file:
        report = review.lint_file(call.args.file, settings, call.lab if is_lab(root) else None)
    else:
        report = review.lint(call.lab, call.state)
    lines = table([found.severity, found.id, f"{message}. {found.fix}"] for found, message in fold(report.violations))
    return Answer(report.to_json(), f"{lines}\n{tally(report.summary)}".strip(), int(not report.valid))


def _rule_json(rule: Rule) -> dict[str, str]:
    return {"id": rule.id, "severity": rule.severity, "demand": rule.demand, "fix": rule.fix}
