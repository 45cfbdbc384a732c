"""A store's events as a Merkle tree."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from cockpit.errors import Refused
from cockpit.ledger import merkle
from cockpit.ledger.merkle import HASH_BYTES, Frontier
from cockpit.ledger.notes import Checkpoint
from cockpit.ledger.store import Store

T = TypeVar("T")
_TILE = 256


class Mismatch(Refused):
    def __init__(self, size: int) -> None:
        cause = f"The ledger's first {size} events are not those that its checkpoint signed."
        super().__init__("LEDGER_DAMAGED", f"{cause} `cockpit verify` names the first bad one.")


class Tree:
    """The root of each run of 256 leaves is kept in the file `cache`.

    The file is not trusted: every answer is held against a checkpoint, and worked out again from the store if it fails.
    """

    def __init__(self, store: Store, cache: Path) -> None:
        self._store, self._cache = store, cache
        self._roots: dict[tuple[int, int], bytes] = {}
        self._tiles = bytearray()
        with suppress(OSError):
            kept = cache.read_bytes()
            self._tiles += kept[: len(kept) - len(kept) % HASH_BYTES]

    def frontier(self, at: Checkpoint) -> Frontier:
        return self._checked(at, lambda: Frontier.at(at.size, self._root), lambda found: found.root() == at.root)

    def inclusion(self, index: int, leaf: bytes, at: Checkpoint) -> list[bytes]:
        return self._checked(
            at,
            lambda: merkle.inclusion_path(index, at.size, self._root),
            lambda path: merkle.is_included(merkle.leaf_hash(leaf), index, at.size, path, at.root),
        )

    def consistency(self, old: Checkpoint, new: Checkpoint) -> list[bytes]:
        return self._checked(
            new,
            lambda: merkle.consistency_path(old.size, new.size, self._root),
            lambda path: merkle.is_consistent(old.size, old.root, new.size, new.root, path),
        )

    def _checked(self, at: Checkpoint, work_out: Callable[[], T], holds: Callable[[T], bool]) -> T:
        for _ in range(2):
            known = len(self._tiles)
            for tile in range(known // HASH_BYTES, at.size // _TILE):
                self._tiles += self._from_leaves(tile * _TILE, (tile + 1) * _TILE)
            if holds(answer := work_out()):
                if len(self._tiles) > known:
                    self._save()
                return answer
            self._tiles.clear()
            self._roots.clear()
        raise Mismatch(at.size)

    def _root(self, start: int, end: int) -> bytes:
        if end - start == _TILE:
            return bytes(self._tiles[start // _TILE * HASH_BYTES : end // _TILE * HASH_BYTES])
        if (start, end) not in self._roots:
            if end - start < _TILE:
                self._roots[start, end] = self._from_leaves(start, end)
            else:
                middle = start + merkle.split(end - start)
                self._roots[start, end] = merkle.node_hash(self._root(start, middle), self._root(middle, end))
        return self._roots[start, end]

    def _from_leaves(self, start: int, end: int) -> bytes:
        frontier = Frontier()
        for envelope in self._store.envelopes(start, end):
            frontier.add(merkle.leaf_hash(envelope))
        if frontier.size != end - start:
            raise Mismatch(end)
        return frontier.root()

    def _save(self) -> None:
        draft = self._cache.with_name(f".{os.urandom(6).hex()}.tmp")
        with suppress(OSError):
            self._cache.parent.mkdir(exist_ok=True)
            draft.write_bytes(self._tiles)
            draft.replace(self._cache)
