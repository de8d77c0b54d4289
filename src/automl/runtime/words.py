"""Free text as counts of hashed words and word pairs."""

import re
import zlib
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd
from scipy import sparse

from automl.core.arrays import Array, Matrix
from automl.core.plain import plain
from automl.data.table import text_code
from automl.runtime.encoders import mix
from automl.runtime.keys import KeyIndex

N_TERMS = 2**31 - 1
_MOST_RECENT, _MOST_RECENT_ROWS = 16, 4096
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"  # written without spaces, so each counts as a word
_WORD = re.compile(f"[{_IDEOGRAPHS}!?]|[^\\W{_IDEOGRAPHS}]+")


class Corpus:
    """A table's texts, split into terms once however many models read them."""

    def __init__(self, texts: tuple[str, ...]) -> None:
        self.texts = texts
        self._recent: dict[bytes, Matrix] = {}

    @cached_property
    def _codes(self) -> KeyIndex:
        return KeyIndex(np.array([text_code(text) for text in self.texts]).view(np.uint64))

    @cached_property
    def _counts(self) -> Matrix:
        """A row per text, then an empty one for missing cells."""
        documents = [_WORD.findall(text.casefold()) for text in self.texts]
        positions, vocabulary = pd.factorize(np.array([*chain(*documents)], dtype=object))
        hashes = [zlib.crc32(word.encode(errors="replace")) for word in vocabulary]
        words = np.array(hashes, np.uint64)[positions]
        rows = np.repeat(np.arange(len(documents)), [len(document) for document in documents])
        same_row = rows[1:] == rows[:-1]
        pairs = mix(mix(words[:-1]) + words[1:])[same_row]
        terms = (np.append(words, pairs) % np.uint64(N_TERMS)).astype(np.int32)
        cells = (np.ones(len(terms), np.float32), (np.append(rows, rows[1:][same_row]), terms))
        return sparse.csr_array(cells, shape=(len(documents) + 1, N_TERMS))

    def prepare(self) -> None:
        """Do the splitting now, so that threads which share this corpus do not each repeat it."""
        if self.texts:
            self.counts(np.empty(0))

    def counts(self, codes: Array) -> Matrix:
        """Term counts for one column of text codes. Each view asks for the same ones in turn."""
        rows = self._codes(codes.ravel().view(np.uint64))
        if (counts := self._recent.get(key := rows.tobytes())) is None:
            if len(self._recent) >= _MOST_RECENT or len(rows) > _MOST_RECENT_ROWS:
                self._recent = {}
            counts = self._recent[key] = self._counts[rows]
        return counts


@plain("bag")
class Bag:
    """TF-IDF over the known terms, each row of unit length."""

    terms: Array
    rarities: Array

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(self.terms)

    def __call__(self, counts: Matrix) -> Matrix:
        positions = self._index(counts.indices)
        known, n_rows = positions >= 0, counts.shape[0]
        rows = np.repeat(np.arange(n_rows), np.diff(counts.indptr))[known]
        values = (1 + np.log(counts.data[known])) * self.rarities[positions[known]]
        values /= np.sqrt(np.bincount(rows, values**2))[rows]
        starts = np.searchsorted(rows, np.arange(n_rows + 1)).astype(np.int32)
        cells = (values, positions[known].astype(np.int32), starts)
        return sparse.csr_array(cells, shape=(n_rows, len(self.terms)))


@plain("word_flags")
class Flags:
    """Whether each of a few terms occurs."""

    terms: Array

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(self.terms)

    def __call__(self, counts: Matrix) -> Array:
        flags = np.zeros((counts.shape[0], len(self.terms) + 1), np.float32)
        rows = np.repeat(np.arange(len(flags)), np.diff(counts.indptr))
        flags[rows, self._index(counts.indices)] = 1
        return flags[:, :-1]


@plain("length")
class Length:
    def __call__(self, counts: Matrix) -> Array:
        return np.log1p(np.diff(counts.indptr))[:, None]
