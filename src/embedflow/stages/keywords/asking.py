"""The keyword audit of a finished run."""

import numpy as np

from embedflow.keywords.auditor import Auditor
from embedflow.keywords.composing import ContextMap
from embedflow.keywords.encoding import Encoder
from embedflow.keywords.kdr import Scoring
from embedflow.keywords.lexicon import padded_vectors
from embedflow.keywords.off_topic import OffTopic
from embedflow.keywords.peers import Peers
from embedflow.keywords.vocabulary import KeywordVocabulary
from embedflow.store.leases import reading
from embedflow.store.runs import RunRecord
from embedflow.tables import read_parquet
from embedflow.text.vocabulary import Vocabulary
from embedflow.wordvectors.table import WordVectors


def auditor_of(run: RunRecord) -> Auditor:
    scores = run.artifact("kdr")
    peers = Peers.load(scores.folder)
    # Format 1 has them among the run's settings, under the same names.
    settings = Scoring.stored(scores.facts.get("scoring") or run.settings.get("kdr", {}))
    rare_words = run.artifact("rare words")
    folder, facts = rare_words.folder, rare_words.facts
    trained = WordVectors.load(run.artifact(facts["vectors"]).folder)
    keys = read_parquet(folder / "composed.parquet")["key"]
    composed = padded_vectors(folder)[facts["trained"] :, : trained.matrix.shape[1]]
    encoder = Encoder(
        Vocabulary(run.artifact("vocabulary").folder),
        trained,
        WordVectors(keys, composed, trained.stemmed),
        np.load(folder / "centre.npy"),
        settings.compose_rare_words,
        ContextMap.load(folder),
    )
    auditor = Auditor(
        run.id,
        settings,
        run.reading,
        encoder,
        KeywordVocabulary.load(run.artifact("keyword vocabulary").folder),
        peers,
        OffTopic.load(run.artifact("keyword threshold").folder),
        run.artifact("select").folder / "journals.parquet",
    )
    return reading(run.layout, run.id, auditor)
