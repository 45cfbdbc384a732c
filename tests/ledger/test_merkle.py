import json
from base64 import b64decode

import pytest

from cockpit.ledger import merkle
from cockpit.ledger.keys import SigningKey
from cockpit.ledger.notes import Note, VerifierKey
from tests.ledger import stranger
from tests.support import shared


def vectors(name):
    cases = list(map(json.loads, shared(f"data/merkle/{name}.jsonl").read_text().splitlines()))
    assert {case["wantErr"] for case in cases} == {True, False}
    return [(case, [b64decode(node) for node in case["proof"] or []]) for case in cases]


def test_the_public_inclusion_vectors():
    for case, path in vectors("inclusion"):
        leaf, root = b64decode(case["leafHash"]), b64decode(case["root"])
        assert merkle.is_included(leaf, case["leafIdx"], case["treeSize"], path, root) != case["wantErr"], case


def test_the_public_consistency_vectors():
    for case, path in vectors("consistency"):
        old, new = b64decode(case["root1"]), b64decode(case["root2"])
        assert merkle.is_consistent(case["size1"], old, case["size2"], new, path) != case["wantErr"], case


def test_every_proof_in_small_trees_is_the_standards():
    leaves, frontier = [bytes([number]) for number in range(18)], merkle.Frontier()
    assert frontier.root() == stranger.sha(b"")

    def root_of(start, end):
        return stranger.root_of(leaves[start:end])

    for size in range(1, len(leaves) + 1):
        frontier.add(merkle.leaf_hash(leaves[size - 1]))
        assert frontier.root() == merkle.Frontier.at(size, root_of).root() == (root := root_of(0, size))
        for index in range(size):
            path = merkle.inclusion_path(index, size, root_of)
            assert stranger.root_from(leaves[index], index, size, path) == root
            assert merkle.is_included(merkle.leaf_hash(leaves[index]), index, size, path, root)
            path = merkle.consistency_path(index + 1, size, root_of)
            assert path == stranger.consistency_of(index + 1, leaves[:size])
            assert merkle.is_consistent(index + 1, root_of(0, index + 1), size, root, path)


def test_the_specifications_own_note():
    text = shared("proofs.md").read_text()
    key = VerifierKey.parse(text.partition("The key `")[2].partition("`")[0])
    note = text.partition("verifies:\n\n```\n")[2].partition("```")[0]
    assert (Note.parse(note).signers([key]), str(Note.parse(note))) == ([key], note)
    assert Note.parse(note.replace("an example", "another")).signers([key]) == []


def test_unknown_signers_are_passed_over_and_a_bad_known_one_is_fatal():
    ours, note = SigningKey(), Note("first\n\nsecond\n")
    for number in range(20):
        note = note.signed(f"witness{number}", SigningKey())
    key = VerifierKey("ours", ours.public)
    assert note.signers([key]) == []
    note = Note.parse(str(note.signed("ours", ours)))
    assert (note.signers([key]), stranger.open_note(str(note), str(key))) == ([key], "first\n\nsecond\n")
    assert Note(note.text, (*note.signatures, ("ours", key.id + bytes(64)))).signers([key]) == []


@pytest.mark.parametrize(
    "note", ["text\n", "text\n\n", "text\n\n- a AAAAAAAA\n", "te\txt\n\n— a AAAAAAAA\n", "text\n\n— a AAAAAAAA"]
)
def test_a_malformed_note_is_refused(note):
    with pytest.raises(ValueError):
        Note.parse(note)
