"""`cockpit session export`."""

from cockpit.cli.framework import Answer, Call, arg, command, path, warn
from cockpit.threads.record import report

_SUFFIXES = {".md": "md", ".markdown": "md", ".json": "json"}


@command(
    "session export",
    "Write one self-contained report: the artifact, funnel, evidence and history. `cockpit verify` checks it",
    arg("--format", "default: by the file's ending, else html", choices=(*report.FORMATS, "markdown"), type=str.lower),
    arg(
        "--out-file --out --output -o",
        "default: artifacts/<thread>/report.<format>; - prints it, unsigned",
        type=path,
        metavar="FILE",
    ),
)
def export(call: Call) -> Answer:
    out, thread = call.args.out_file, call.state.id
    form = (call.args.format or _SUFFIXES.get(out.suffix.lower() if out else "", "html")).replace("markdown", "md")
    if str(out) == "-":
        text = report.render(call.lab, thread, form)
        return Answer({"format": form, "text": text}, text)
    written = report.write(call.lab, thread, form, out, call.actor)
    if not (proof := written.proof and str(written.proof.absolute())):
        warn(f"The report is not signed. {written.why_unsigned}")
    text = f"Wrote {written.path}" + (f"\nIts proof is beside it, in {written.path.name}.proof" if proof else "")
    return Answer({"format": form, "path": str(written.path.absolute()), "proof": proof}, text)
