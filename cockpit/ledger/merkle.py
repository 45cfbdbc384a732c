"""The Merkle tree of RFC 6962: roots, and inclusion and consistency proofs."""

from collections.abc import Callable, Iterable, Sequence
from hashlib import sha256

# The root of the leaves from `start` up to, and without, `end`.
RootOf = Callable[[int, int], bytes]

HASH_BYTES = 32


def leaf_hash(leaf: bytes) -> bytes:
    return sha256(b"\0" + leaf).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\1" + left + right).digest()


def split(size: int) -> int:
    """How many of `size` leaves are on the left: the largest power of two below it."""
    return 1 << (size - 1).bit_length() - 1


class Frontier:
    """A growing tree that keeps only the roots of its full subtrees, largest first."""

    def __init__(self, size: int = 0, roots: Iterable[bytes] = ()) -> None:
        self.size, self._roots = size, list(roots)

    @classmethod
    def at(cls, size: int, root_of: RootOf) -> "Frontier":
        widths = [1 << bit for bit in reversed(range(size.bit_length())) if size >> bit & 1]
        starts = [sum(widths[:place]) for place in range(len(widths))]
        return cls(size, (root_of(start, start + width) for start, width in zip(starts, widths, strict=True)))

    def add(self, hashed_leaf: bytes) -> None:
        carry = self.size
        while carry & 1:
            hashed_leaf, carry = node_hash(self._roots.pop(), hashed_leaf), carry >> 1
        self._roots.append(hashed_leaf)
        self.size += 1

    def root(self) -> bytes:
        root = self._roots[-1] if self._roots else sha256().digest()
        for left in reversed(self._roots[:-1]):
            root = node_hash(left, root)
        return root


def inclusion_path(index: int, size: int, root_of: RootOf) -> list[bytes]:
    """Upward, from the leaf's sibling."""
    path, start, end = [], 0, size
    while end - start > 1:
        middle = start + split(end - start)
        if index < middle:
            path.append(root_of(middle, end))
            end = middle
        else:
            path.append(root_of(start, middle))
            start = middle
    return path[::-1]


def consistency_path(old: int, new: int, root_of: RootOf) -> list[bytes]:
    path, start, end = [], 0, new
    while end != old:
        middle = start + split(end - start)
        if old <= middle:
            path.append(root_of(middle, end))
            end = middle
        else:
            path.append(root_of(start, middle))
            start = middle
    return [*([root_of(start, end)] if start else []), *reversed(path)]


def is_included(hashed_leaf: bytes, index: int, size: int, path: Sequence[bytes], root: bytes) -> bool:
    if not 0 <= index < size or len(hashed_leaf) != HASH_BYTES:
        return False
    climbed = _climb(hashed_leaf, index, size - 1, path)
    return climbed is not None and climbed[1] == root


def is_consistent(old: int, old_root: bytes, new: int, new_root: bytes, path: Sequence[bytes]) -> bool:
    """Whether the tree of `new` leaves begins with that of `old`. Nothing can be proved from an empty tree."""
    if not 0 < old <= new:
        return False
    if old == new:
        return not path and old_root == new_root
    # The climb starts from the old tree's last full subtree, which the path leaves out when it is the whole tree.
    height = (old & -old).bit_length() - 1
    nodes = [old_root, *path] if old == 1 << height else path
    return bool(nodes) and _climb(nodes[0], old - 1 >> height, new - 1 >> height, nodes[1:]) == (old_root, new_root)


def _climb(node: bytes, index: int, last: int, path: Sequence[bytes]) -> tuple[bytes, bytes] | None:
    """The roots of the tree that ends with `node`, and of the whole. None if the path has the wrong length."""
    prefix = whole = node
    for sibling in path:
        if last == 0 or len(sibling) != HASH_BYTES:
            return None
        if index & 1 or index == last:
            prefix, whole = node_hash(sibling, prefix), node_hash(sibling, whole)
            while not index & 1:
                index, last = index >> 1, last >> 1
        else:
            whole = node_hash(whole, sibling)
        index, last = index >> 1, last >> 1
    return None if last else (prefix, whole)
