"""What would tell a model an article's journal, and what only looks as if it would."""

import polars as pl
import pytest

from embedflow.api import Run
from embedflow.corpus.cleaning import clean_abstract
from embedflow.corpus.convert import convert
from embedflow.corpus.demo import generate
from embedflow.engine.execution import run_in_process
from embedflow.settings.loading import load_settings
from embedflow.settings.model import CorpusSettings
from embedflow.stages.graph import new_request
from embedflow.text.corpus import TokenCorpus

MOSS = "We weigh moss before and after rain."


@pytest.fixture(scope="module")
def articles():
    return generate(300, journals=6)


def run_on(table, folder, until, **settings):
    folder.mkdir()
    table.write_parquet(folder / "a.parquet")
    chosen = load_settings(overrides=settings)
    return run_in_process(
        new_request([folder / "a.parquet"], chosen, workspace=folder / "w", until=until)
    )


def abstracts_in(run):
    corpus = TokenCorpus.of(run)
    words = corpus.words("abstract", pl.int_range(corpus.n_articles, eager=True).to_numpy())
    return corpus.vocabulary.words.gather(words.values).to_list(), words.lengths.tolist()


def test_unknown_notices_leave_no_token_and_are_reported(articles, tmp_path):
    house = pl.col("journal").rank("dense").replace_strict(dict(enumerate("?BCDFGH")))
    noticed = articles.with_columns(
        abstract=pl.format(
            "Selected by the {}ay desk. {} Supplied through the {}ox archive in {}. "
            "Keep one copy only.",
            *(house, "abstract", house, "year"),
        )
    )
    clean, dirty = (
        run_on(table, tmp_path / name, ["vocabulary"])
        for name, table in (("a", articles), ("b", noticed))
    )
    assert abstracts_in(dirty) == abstracts_in(clean)
    removed = pl.read_csv(dirty.artifact("select").folder / "removed.csv")
    assert removed.row(0) == (
        "Keep one copy only.",
        "closing",
        "it recurs",
        articles["abstract"].count(),
    )
    assert "lost an opening or closing passage" in dirty.facts["select"]["advice"][-1]


@pytest.mark.parametrize(
    ("journal", "passage", "stays"),
    [
        ("Roof Ecology", "Reprinted by permission of Roof Ecology.", False),
        ("ROOF ECOLOGY", "From the spring number of Roof Ecology.", False),
        ("Roofs", "Distributed for Slate Press.", False),
        ("Cancer", "Copyright held by Cancer and its owners.", False),
        ("Roof Ecology", "This matters for roof ecology.", True),
        ("Moss Science", "The findings open a new field for Moss Science.", True),
        ("Cancer", "Cancer was rare among the roofers.", True),
        ("Public Health", "The rules of Public Health England apply here.", True),
    ],
)
def test_a_closing_sentence_that_names_its_source_goes(tmp_path, journal, passage, stays):
    record = {"title": "Moss", "abstract": f"{MOSS} {passage}", "journal": journal}
    pl.DataFrame([record | {"publisher": "Slate Press Ltd"}]).write_csv(tmp_path / "a.csv")
    convert([tmp_path / "a.csv"], tmp_path / "x.parquet", CorpusSettings())
    found = pl.read_parquet(tmp_path / "x.parquet")["abstract"].item()
    assert found == (record["abstract"] if stays else MOSS)


@pytest.mark.parametrize("text", ["Moss is light.", "miRNA is in moss.", "5-FU kills moss."])
@pytest.mark.parametrize("space", ["", " "])
def test_an_opening_notice_goes_without_the_sentence_after_it(tmp_path, text, space):
    abstract = f"Distributed for Slate Press.{space}{text} {MOSS}"
    record = {"title": "Moss", "abstract": abstract, "publisher": "Slate Press"}
    pl.DataFrame([record]).write_csv(tmp_path / "a.csv")
    convert([tmp_path / "a.csv"], tmp_path / "x.parquet", CorpusSettings())
    assert pl.read_parquet(tmp_path / "x.parquet")["abstract"].item() == f"{text} {MOSS}"


def test_a_stock_sentence_of_many_journals_stays(choose):
    records = [
        {
            "title": f"Moss on {number} roofs",
            "abstract": f"We weigh {'moss ' * number}today."
            + " Implications are discussed." * (number < 20),
            "journal": f"Journal {number % 20}",
        }
        for number in range(200)
    ]
    assert choose(records).removed.is_empty()


def test_a_series_keeps_the_sentence_that_its_articles_share(choose):
    endings = {0: " Wet roofs need more care.", 1: " Translated by the Slate Bureau."}
    records = [
        {
            "title": f"Moss on {number} roofs",
            "abstract": f"We weigh {'moss ' * number}today.{endings.get(number % 10, '')}",
            "journal": "Roofs",
        }
        for number in range(100)
    ]
    assert choose(records).removed["passage"].to_list() == [endings[1].strip()]


@pytest.mark.parametrize(
    "text",
    [
        "We study JEL C1 codes in economics. We find that they are rare.",
        "We count codes. JEL C1 codes are rare. They grow.",
        "We found three things: moss, ivy and fern. One stood out: moss. It was green: very.",
        "The yield was similar to 3 other crops.",
    ],
)
def test_real_text_is_never_cut(text):
    assert clean_abstract(text) == text


@pytest.mark.parametrize("by_year", [False, True])
def test_copies_under_other_titles_stay_on_one_side(articles, tmp_path, by_year):
    originals = articles.drop_nulls("abstract").drop("doi")
    copies = originals.with_columns(pl.col("id", "title") + " again", pl.col("year") + 3)
    settings = {"split.test_from_year": articles["year"].max() - 1} if by_year else {}
    split = Run(run_on(pl.concat([originals, copies]), tmp_path / "a", ["split"], **settings)).split
    sides = split.group_by(pl.col("id").str.strip_suffix(" again")).agg(pl.n_unique("side"))
    assert set(sides["side"]) == {1}
    assert set(split["side"]) == {"train", "test"}
