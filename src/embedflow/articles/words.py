"""A run's word vectors for gensim, under words instead of stems."""

from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from embedflow.text.stems import stems_of
from embedflow.text.tokenizer import tokenize
from embedflow.text.vocabulary import Vocabulary, commonest_words
from embedflow.wordvectors.table import WordVectors


class Words(KeyedVectors):
    """Each vector is named by its commonest word, and found by any form of that word."""

    def __init__(self, vectors: WordVectors, vocabulary: Vocabulary) -> None:
        super().__init__(vectors.matrix.shape[1])
        n_rows, counts = len(vectors.matrix), vocabulary.word_counts
        names = commonest_words(vocabulary.words, counts, vectors.row_of_word, n_rows)
        names = names.fill_null(vectors.words)
        # A stem that no word of this corpus has may be spelled as another stem's word.
        names = names.zip_with(~names.is_duplicated(), vectors.words)
        self.add_vectors(names.to_list(), np.array(vectors.matrix))
        self.stemmed = vectors.stemmed
        self.row_of_stem = dict(zip(vectors.words, range(n_rows), strict=True))

    def get_index(self, key: Any, default: int | None = None) -> int:
        if isinstance(key, str) and key not in self.key_to_index:
            words = tokenize([key], keywords=True)
            if len(words.ids.values) == 1:
                word = words.words.gather(words.ids.values)
                own = (stems_of(word) if self.stemmed else word).item()
                if (row := self.row_of_stem.get(own, self.row_of_stem.get(key))) is not None:
                    return row
        return super().get_index(key, default)
