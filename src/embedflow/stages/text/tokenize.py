"""Tokenize one shard of cleaned records."""

from embedflow.corpus.schema import keyword_lists
from embedflow.stages.job import Job
from embedflow.tables import read_parquet
from embedflow.text.ragged import Ragged
from embedflow.text.shard import FIELDS, PHRASES, write_shard
from embedflow.text.tokenizer import merged, tokenize


def build(job: Job) -> None:
    records = read_parquet(job.file("input"))
    lists = keyword_lists(records)["keywords"]
    tokens = {field: tokenize(records[field]) for field in FIELDS}
    tokens[PHRASES] = tokenize(lists.explode(empty_as_null=False), keywords=True)
    words, places = merged([each.words for each in tokens.values()])
    fields = {
        field: Ragged(place.take(each.ids.values), each.ids.offsets)
        for (field, each), place in zip(tokens.items(), places, strict=True)
    }
    write_shard(job.out, words, fields, lists.list.len().to_numpy())
