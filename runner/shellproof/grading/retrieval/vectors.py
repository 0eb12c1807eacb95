"""Ranks passages by how near their meaning is to the prompt's, with a small embedding model on the CPU."""

import functools
import hashlib
import io
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from shellproof.errors import InputError, LabError
from shellproof.files.access import write_atomically
from shellproof.grading.retrieval.passages import Passage, words_of
from shellproof.resources import cache_dir

try:
    import huggingface_hub  # type: ignore[import-not-found, unused-ignore]
    import numpy
    import onnxruntime  # type: ignore[import-not-found, import-untyped, unused-ignore]
    import tokenizers  # type: ignore[import-not-found, import-untyped, unused-ignore]
except ModuleNotFoundError as error:
    advice = "In shellproof's checkout, run `pip install '.[grading,embedding]'`."
    raise InputError(f"Vector search needs the `embedding` extra: {error.name} isn't installed. {advice}") from None

_FILES = ("onnx/model.onnx", "tokenizer.json")
_MOST_TOKENS = 256


def _find_file(model: str, name: str) -> str:
    """`model` is a folder, or a model on Hugging Face, which is downloaded once."""
    if Path(model).is_absolute():
        if not Path(model, name).is_file():
            raise InputError(f"The embedding model in {model} has no {name}.")
        return str(Path(model, name))
    if isinstance(cached := huggingface_hub.try_to_load_from_cache(model, name), str):
        return cached
    try:
        return str(huggingface_hub.hf_hub_download(model, name))
    except Exception as error:
        # The client lets the errors of its HTTP library through, and those share no class with its own.
        reason = str(error).strip().partition("\n")[0]
        raise LabError(f"Can't download {name} of {model}: {reason} `embedding_model` can name a folder.") from None


class Embedder:
    def __init__(self, model: str) -> None:
        weights, vocabulary = (_find_file(model, name) for name in _FILES)
        with open(weights, "rb") as file:
            self._identity = hashlib.file_digest(file, "sha256").hexdigest()
        # Without this, the runtime's Windows build reports its use to its makers.
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            tokenizer = tokenizers.Tokenizer.from_file(vocabulary)
            tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(max_length=_MOST_TOKENS)
            self._tokenizer = tokenizer.compile()
        except Exception as error:
            # Both libraries raise plain exceptions.
            raise InputError(f"{model} isn't an embedding model that can be loaded: {error}") from None

    def embed(self, text: str) -> Any:
        """The mean of the tokens' vectors, at length 1."""
        tokens = numpy.array([self._tokenizer.encode(text).ids], dtype=numpy.int64)
        inputs = {"input_ids": tokens, "attention_mask": tokens * 0 + 1, "token_type_ids": tokens * 0}
        vector = self._session.run(None, {each.name: inputs[each.name] for each in self._session.get_inputs()})[0][0]
        return vector.mean(axis=0) / numpy.linalg.norm(vector.mean(axis=0))

    def embed_all(self, texts: Sequence[str]) -> Any:
        """A row for each text. The result is cached, because the cases of one project share most of their files."""
        path = cache_dir() / "embeddings" / hashlib.sha256(repr((self._identity, texts)).encode()).hexdigest()
        if path.is_file():
            return numpy.load(path)
        numpy.save(saved := io.BytesIO(), vectors := numpy.array([self.embed(text) for text in texts]))
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, saved.getvalue())
        return vectors


_embedder = functools.cache(Embedder)


def rank_by_vectors(passages: Sequence[Passage], prompt: str, model: str) -> list[Passage]:
    """The model knows English better than code, so it reads a passage's words without their punctuation."""
    embedder, scores = _embedder(model), list[float]()
    asked = embedder.embed(" ".join(words_of(prompt)) or prompt)
    for _, of_file in itertools.groupby(passages, key=lambda each: each.path):
        scores += list(embedder.embed_all([" ".join(words_of(f"{each.name} {each.text}")) for each in of_file]) @ asked)
    return [passages[index] for index in sorted(range(len(passages)), key=lambda index: -scores[index])]
