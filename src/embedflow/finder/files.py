"""The files of a finder's folder, and what its first format left unsaid."""

import numpy as np

FORMAT = 2

DESCRIPTION = "finder.json"
MODEL = "model"
INDEX = "index"
WORDS = "words.parquet"
STEMS = "stems.parquet"
JOURNALS = "journals.parquet"
ARTICLES = "articles.arrow"
FITS = "fits.parquet"
COMPETITORS = "competitors.parquet"
MAP = "journal_map.parquet"


_RERANKED = {
    "signals": [
        *("logit", "logit behind the best", "cosine", "cosine behind the best"),
        *("log size", "focus", "centrality", "log length"),
    ]
}
FORMAT_1_DESCRIPTION = {
    "tokenizer": "english-words",
    "features": "sublinear TF-IDF of words, pairs, stems and title stems",
}
FORMAT_1_MODEL = {
    "reranker": {
        "for_long": _RERANKED,
        "for_short": _RERANKED,
        "size_weight": np.float32(0.5),
        "longest_short_text": 60,
    },
    "outsiders": {
        "signals": [
            *("expected log probability", "expected logit", "expected cosine"),
            *("expected log size", "expected focus", "expected centrality"),
            *("highest log probability", "highest logit", "highest cosine", "mean cosine"),
            *("known words", "known pairs", "log length"),
        ]
    },
    "floors": {
        "signals": [
            *("known words", "known pairs", "nearest journal"),
            *("no foreign function words", "no unusual function words"),
        ]
    },
}
