"""A verifier written from RFC 6962 and C2SP's formats alone. It imports nothing of the cockpit's."""

import hashlib
from base64 import b64decode

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey


def sha(*parts):
    return hashlib.sha256(b"".join(parts)).digest()


def left_of(size):
    return max(2**power for power in range(64) if 2**power < size)


def root_of(leaves):
    if len(leaves) == 1:
        return sha(b"\0", leaves[0])
    half = left_of(len(leaves))
    return sha(b"\1", root_of(leaves[:half]), root_of(leaves[half:]))


def root_from(leaf, index, size, path):
    if size == 1:
        assert (index, path) == (0, [])
        return sha(b"\0", leaf)
    half = left_of(size)
    if index < half:
        return sha(b"\1", root_from(leaf, index, half, path[:-1]), path[-1])
    return sha(b"\1", path[-1], root_from(leaf, index - half, size - half, path[:-1]))


def consistency_of(old, leaves, whole=True):
    if old == len(leaves):
        return [] if whole else [root_of(leaves)]
    half = left_of(len(leaves))
    if old <= half:
        return [*consistency_of(old, leaves[:half], whole), root_of(leaves[half:])]
    return [*consistency_of(old - half, leaves[half:], False), root_of(leaves[:half])]


def open_note(note, verifier_key):
    """Its text, if that key signed it."""
    name, key_id, encoded = verifier_key.strip().split("+", 2)
    key = b64decode(encoded, validate=True)
    assert (key[0], sha(name.encode(), b"\n", key)[:4].hex()) == (1, key_id)
    text, _, lines = note.rpartition("\n\n")
    assert lines.endswith("\n")
    blobs = [
        b64decode(line.split(" ")[2], validate=True) for line in lines.splitlines() if line.startswith(f"— {name} ")
    ]
    [signature] = [blob[4:] for blob in blobs if blob[:4].hex() == key_id]
    Ed25519PublicKey.from_public_bytes(key[1:]).verify(signature, f"{text}\n".encode())
    return f"{text}\n"


def open_checkpoint(note, verifier_key):
    origin, size, root = open_note(note, verifier_key).splitlines()
    assert verifier_key.startswith(f"{origin}+")
    return int(size), b64decode(root, validate=True)


def open_proof(proof, verifier_key):
    """The leaf, its index and the tree's size."""
    front, _, note = proof.partition("\n\n")
    header, extra, index, *path = front.split("\n")
    assert (header, extra[:6], index[:6]) == ("c2sp.org/tlog-proof@v1", "extra ", "index ")
    leaf, (size, root) = b64decode(extra[6:], validate=True), open_checkpoint(note, verifier_key)
    assert root_from(leaf, int(index[6:]), size, list(map(b64decode, path))) == root
    return leaf, int(index[6:]), size
