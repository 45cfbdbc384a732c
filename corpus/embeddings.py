"""A small sentence model on ONNX Runtime, and a file of its vectors. Needs the `semantic` extra."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy
import onnxruntime
from tokenizers import Tokenizer

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_MOST_TOKENS = 256
# Below this cosine, the nearest passage is only the least unrelated.
_LEAST_KINSHIP = 0.25


class NoModel(Exception):
    """The message says why."""


class Model:
    def __init__(self, name: str, *, may_download: bool) -> None:
        """`name` is a folder, or a model on the Hugging Face hub."""
        try:
            self._tokenizer = Tokenizer.from_file(_file(name, ("tokenizer.json",), may_download))
            options = onnxruntime.SessionOptions()
            options.log_severity_level = 3
            # Waiting threads would spin, and take a core from the agents.
            options.add_session_config_entry("session.intra_op.allow_spinning", "0")
            weights = _file(name, _WEIGHTS, may_download)
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            self._tokenizer.enable_truncation(_MOST_TOKENS)
            self._tokenizer.no_padding()
            self.width = len(self.embed("width"))
        except Exception as error:  # the hub's client, the tokenizer and the runtime each have their own
            raise NoModel(" ".join(str(error).split())[:200] or type(error).__name__) from error

    def embed(self, text: str) -> Any:
        """One text at a time: a quantized model's vector would otherwise depend on its neighbours in the batch."""
        ids = numpy.array([self._tokenizer.encode(text[:4000].encode(errors="replace").decode()).ids], numpy.int64)
        given = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
        tokens = self._session.run(None, {wanted.name: given[wanted.name] for wanted in self._session.get_inputs()})
        vector = tokens[0][0].mean(axis=0)
        return vector / (numpy.linalg.norm(vector) or 1)


def _file(name: str, choices: Sequence[str], may_download: bool) -> str:
    if os.path.isdir(name):
        if found := next((path for choice in choices if (path := Path(name, choice)).exists()), None):
            return str(found)
        raise FileNotFoundError(f"{name} holds no {choices[0]}")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError
    from huggingface_hub.utils import disable_progress_bars, logging

    for choice in choices:
        if isinstance(kept := try_to_load_from_cache(name, choice), str):
            return kept
    logging.set_verbosity_error()
    disable_progress_bars()
    for choice in choices if may_download else ():
        try:
            return str(hf_hub_download(name, choice))
        except RemoteEntryNotFoundError:
            continue
    raise FileNotFoundError(f"it has no {choices[0]}" if may_download else "it has not been downloaded")


class Vectors:
    """Records of a text's digest and its vector. One writer at a time appends; a torn last record is passed over."""

    def __init__(self, path: Path, model: Model) -> None:
        self.path, self._model = path, model
        self._record = numpy.dtype([("digest", "S16"), ("vector", "<f4", model.width)])
        self._rows: Any = numpy.zeros(0, self._record)
        self._read_at: tuple[int, int] | None = None

    def digests(self) -> set[str]:
        return {digest.decode(errors="replace") for digest in self._current()["digest"]}

    def add(self, digest: str, text: str) -> None:
        record = numpy.array([(digest.encode(), self._model.embed(text))], self._record)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("ab") as file:
            if torn := file.tell() % self._record.itemsize:
                file.truncate(file.tell() - torn)
            file.write(record.tobytes())

    def nearest(self, query: str, count: int) -> dict[str, float]:
        """Cosines, by digest."""
        rows = self._current()
        kinship = numpy.nan_to_num(rows["vector"] @ self._model.embed(query))
        near = numpy.flatnonzero(kinship >= _LEAST_KINSHIP)
        near = near[(-kinship[near]).argsort()[:count]]
        return {rows["digest"][place].decode(errors="replace"): float(kinship[place]) for place in near}

    def _current(self) -> Any:
        status = self.path.stat() if self.path.exists() else None
        count = status.st_size // self._record.itemsize if status else 0
        if (now := (status.st_ino if status else 0, count)) != self._read_at:
            rows = numpy.memmap(self.path, self._record, "r", shape=count) if count else numpy.zeros(0, self._record)
            self._rows, self._read_at = rows, now
        return self._rows
