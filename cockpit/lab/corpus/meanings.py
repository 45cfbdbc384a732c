"""Search by meaning, where the `semantic` extra is installed. Without its model, search goes on by words alone."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

from cockpit.lab.files import LockBusy, locked, write_whole
from cockpit.lab.lab import Lab

if TYPE_CHECKING:
    from corpus.embeddings import Vectors
    from corpus.index import Index

_CANDIDATES = 200
# A search embeds the few texts that have come since the last. More than this wait for `corpus sync`.
_MOST_IN_PASSING = 40
_VECTORS: dict[tuple[str, str], "Vectors"] = {}


@cache
def is_installed() -> bool:
    return all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub")))


def akin(lab: Lab, index: "Index", build: str, batch: int, query: str) -> dict[str, float]:
    """How near in meaning the nearest texts are, by digest. It never downloads."""
    if not (is_installed() and query.strip() and lab.usable_settings.search.semantic):
        return {}
    from corpus.embeddings import NoModel

    try:
        vectors = _vectors(lab, may_download=False)
    except NoModel:
        return {}
    with suppress(LockBusy), locked(lab.run / "vectors.lock", seconds=0):
        _embed(vectors, index, build, batch, lambda *_: None, _MOST_IN_PASSING)
    return vectors.nearest(query, _CANDIDATES)


def embed_all(lab: Lab, index: "Index", build: str, batch: int, progress: Callable[[str, int, int], None]) -> list[str]:
    """Returns warnings. What is done when it is interrupted is kept."""
    if not (lab.usable_settings.search.semantic and is_installed()):
        return []
    from corpus.embeddings import NoModel

    try:
        progress("Loading the embedding model", 0, 0)
        vectors = _vectors(lab, may_download=True)
    except NoModel as error:
        fix = "Run `cockpit corpus sync` when it can be reached, or set search.model to a folder that holds one."
        return [
            f"Search is by words alone: the model {lab.usable_settings.search.model} can't be loaded ({error}). {fix}"
        ]
    with locked(lab.run / "vectors.lock", seconds=24 * 3600):
        _embed(vectors, index, build, batch, progress, None)
    return []


def _vectors(lab: Lab, *, may_download: bool) -> "Vectors":
    from corpus.embeddings import Model, Vectors

    name = lab.usable_settings.search.model
    name = str(folder) if (folder := (lab.root / name).absolute()).is_dir() else name
    # Named by the last redaction too, since a vector says something of its text.
    stem = f"{hashlib.sha256(name.encode()).hexdigest()[:12]}-{lab.ledger.last_redaction() + 1}"
    path = lab.cache / "vectors-1" / stem
    if (key := (name, str(path))) not in _VECTORS:
        _VECTORS[key] = Vectors(path, Model(name, may_download=may_download))
    return _VECTORS[key]


def _embed(
    vectors: "Vectors",
    index: "Index",
    build: str,
    batch: int,
    progress: Callable[[str, int, int], None],
    most: int | None,
) -> None:
    mark, done = vectors.path.with_suffix(".seen"), 0
    with suppress(OSError, ValueError):
        marked_build, marked_batch = mark.read_text().split()
        done = int(marked_batch) if most and marked_build == build and vectors.path.exists() else 0
    if done >= batch:
        return
    known = vectors.digests()
    due = [
        (digest, text) for digest, text in index.texts_since(done, most and 10 * most).items() if digest not in known
    ]
    for place, (digest, text) in enumerate(due if most is None or len(due) <= most else ()):
        progress("Embedding", place, len(due))
        vectors.add(digest, text)
    write_whole(mark, f"{build} {batch}")
