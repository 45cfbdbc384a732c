"""`cockpit anchor`."""

from cockpit.cli.framework import Answer, Call, arg, command, path, positive, table, usage_error
from cockpit.cli.guards import EPOCH
from cockpit.lab.record import anchors, sealing
from cockpit.ledger.durable import write_durably

_CA = arg("--ca", "the certificates that you trust to vouch for a time-stamping authority", type=path, metavar="FILE")


def _table(found: list[anchors.Anchor]) -> str:
    rows = (
        [
            one.event.seq,
            f"epoch {one.recorded.epoch}",
            one.recorded.proof_type,
            one.status,
            one.recorded.tx_hash,
            one.detail,
        ]
        for one in found
    )
    return table(rows, "No receipt is recorded. `cockpit anchor digest` prints what to anchor.")


@command(
    "anchor digest",
    "Print the SHA-256 to anchor for an epoch; by default, for a new one",
    EPOCH,
    arg("--out-file --out", "also write the text that it is the hash of, for `ots stamp`", type=path, metavar="FILE"),
    arg("--request", "also write an RFC 3161 request for it", type=path, metavar="FILE"),
)
def digest(call: Call) -> Answer:
    epoch = sealing.chosen(call.lab, call.args.epoch, call.actor)
    if call.args.out_file:
        write_durably(call.args.out_file, epoch.signed.note.text.encode())
    if call.args.request:
        from cockpit.ledger import rfc3161

        write_durably(call.args.request, rfc3161.request(bytes.fromhex(epoch.digest)))
    return Answer(epoch.to_json(), epoch.digest)


@command(
    "anchor record",
    "Record a receipt for an epoch. Only an RFC 3161 token is verified",
    arg("type", "who gave it", choices=anchors.TYPES, type=str.lower),
    EPOCH,
    arg("--file", "the .tsr or .ots file", type=path),
    _CA,
    arg("--tsa-uri", "where an RFC 3161 token came from", default=""),
    arg("--tx-hash", "the Ethereum transaction"),
    arg("--block-number --bitcoin-block", "the block that holds it", type=positive, metavar="N"),
    arg("--chain-id", "the Ethereum chain (default: 1)", type=positive, default=1, metavar="N"),
)
def record(call: Call) -> Answer:
    args, to = call.args, (call.lab, call.args.epoch, call.actor)
    if not (args.tx_hash if args.type == "ethereum" else args.file):
        raise usage_error(f"A receipt from {args.type} needs {'--tx-hash' if args.type == 'ethereum' else '--file'}.")
    if args.type == "ethereum":
        anchor = anchors.record_ethereum(*to, args.tx_hash, args.block_number, args.chain_id)
    elif args.type == "opentimestamps":
        anchor = anchors.record_opentimestamps(*to, anchors.read_receipt(args.file), args.block_number)
    else:
        trusted = anchors.read_certificates(args.ca) if args.ca else []
        anchor = anchors.record_rfc3161(*to, anchors.read_receipt(args.file), trusted, args.tsa_uri)
    return Answer(anchor.to_json(), _table([anchor]))


@command("anchor list", "List the receipts, and check each token again. Status 1 if one is invalid", EPOCH, _CA)
def list_(call: Call) -> Answer:
    found = anchors.listed(call.lab, call.args.epoch, anchors.read_certificates(call.args.ca) if call.args.ca else [])
    return Answer([one.to_json() for one in found], _table(found), int(any(one.status == "invalid" for one in found)))
