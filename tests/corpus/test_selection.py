from hashlib import blake2b
from random import Random

import polars as pl
import pytest

from embedflow.corpus.journals import journal_keys
from embedflow.corpus.publishers import publisher_names
from embedflow.errors import InputError

TITLE = "How moss holds rain on old roofs"
ABSTRACT = "We weigh moss before and after rain, on roofs of every age."
OTHER = "A quite different account of lichen on the walls of barns."
DOI = "10.1000/moss"
ROOFS, WALLS, BARNS = "0018-9219", "0138-9130", "0028-0836"


def record(title=TITLE, **fields):
    return {"title": title, "year": 2020, "journal": "Roofs", **fields}


PAIRS = {
    "title and year": (1, record(), record(TITLE.upper() + ".")),
    "DOI, other year": (
        1,
        record(doi=DOI),
        record(doi=f"https://doi.org/{DOI.upper()}", year=2021),
    ),
    "DOI, misspelt title": (1, record(doi=DOI), record(TITLE.replace("old", "olden"), doi=DOI)),
    "DOI, subtitle": (1, record(doi=DOI), record(TITLE + ": a long field study", doi=DOI)),
    "translation": (1, record(), record(TITLE + " [Wie Moos den Regen hält]")),
    "Greek": (1, record("The α form of moss & rain"), record("The alpha form of moss and rain")),
    "abbreviated journal": (1, record(abstract=ABSTRACT), record(abstract=ABSTRACT, journal="Rf")),
    "no title": (1, record(abstract=ABSTRACT), record(None, abstract=ABSTRACT)),
    "bracketed titles": (2, record("[Moss on old roofs]"), record("[Lichen on old walls]")),
    "other year": (2, record(), record(year=2021)),
    "other DOI": (2, record(doi=DOI), record(doi=DOI + "2")),
    "other journal": (2, record(), record(journal="Walls")),
    "other abstract": (2, record(abstract=ABSTRACT), record(abstract=OTHER)),
    "other accession": (2, record(id="WOS:1"), record(id="WOS:2")),
    "other kind of id": (1, record(id="L20", origin="embase"), record(id="889", origin="embase")),
    "parts": (2, record(TITLE + ", Part 1", doi=DOI), record(TITLE + ", Part 2", doi=DOI)),
    "prefaces": (2, record("Preface"), record("Preface")),
    "letters": (2, record("Letter to the Editor"), record("Letter to the editor")),
    "chapters": (2, record(doi=DOI), record("Lichen and the walls of barns", doi=DOI)),
    "chapters alike": (
        2,
        record("Farming and its history in Austria", doi=DOI, abstract=ABSTRACT),
        record("Farming and its history in Australia", doi=DOI, abstract=OTHER),
    ),
    "chapters under the book's abstract": (
        2,
        record(doi=DOI, abstract=ABSTRACT),
        record("Lichen and the walls of barns", doi=DOI, abstract=ABSTRACT),
    ),
    "translated title": (
        1,
        record(doi=DOI, abstract=ABSTRACT, origin="wos"),
        record("Wie Moos den Regen hält", doi=DOI, abstract=ABSTRACT, origin="scopus"),
    ),
    "row numbers": (2, record(id="1"), record("Lichen and the walls of barns", id="1")),
}


@pytest.mark.parametrize("case", PAIRS)
def test_which_records_are_one_article(choose, case):
    articles, first, second = PAIRS[case]
    ids = choose([first], [second]).articles["id"]
    assert len(ids) == ids.n_unique() == articles


def test_a_copy_without_a_doi_does_not_join_two_articles(choose):
    selection = choose([record(), record(doi=DOI), record(doi=DOI + "2")])
    assert sorted(selection.articles["doi"]) == [DOI, DOI + "2"]


def test_copies_give_the_fuller_fields_and_each_origins_index_terms(choose):
    wos = record(id="WOS:1", doi=DOI, author_keywords=["a", "b"], index_keywords=["RAIN"])
    scopus = record(id="2-s2.0-1", abstract=ABSTRACT, author_keywords=["a"], index_keywords=["Wet"])
    selection = choose([wos], [scopus])
    assert selection.articles.select("id", "doi", "abstract_shard").rows() == [("2-s2.0-1", DOI, 1)]
    assert sorted(selection.lists.select("source", "origin", "size").rows()) == [
        ("author", "wos", 2),
        ("index", "scopus", 1),
        ("index", "wos", 1),
    ]
    assert selection.skipped.rows() == [(0, 1, "duplicate: merged into 2-s2.0-1")]


def test_a_repeated_id_is_numbered_past_those_that_are_taken(choose):
    ids = ["7", "7#2", "7", "7"]
    files = [[record(f"Moss on roof {n} of many", id=id_)] for n, id_ in enumerate(ids)]
    selection = choose(*files, [record("Moss on roof 3 of many")])
    given = selection.articles["id"].to_list()
    assert sorted(given) == ["7", "7#2", "7#2#2", "7#3"]
    assert given[1] == "7#2"
    assert selection.skipped["reason"].to_list() == [f"duplicate: merged into {given[3]}"]


def test_batches_change_nothing(choose, write, monkeypatch):
    random = Random(0)

    def some_record():
        work = random.randrange(60)
        return record(
            f"Moss on roof {work} of many",
            id=str(random.randrange(80)),
            doi=random.choice([None, f"{DOI}{work}"]),
            abstract=random.choice([None, f"{work} {ABSTRACT} {work}"]),
            journal=random.choice(["Roofs", "ROOFS"]) if work % 3 else "Walls",
            publisher=random.choice(["Wiley", "Brill"]),
            year=2000 + work % 9,
            type="erratum" if work == 5 else "article",
            index_keywords=["moss"] * random.randrange(4),
        )

    files = [[some_record() for _ in range(20)] for _ in range(6)]
    listed = write("Moss on roof 7 of many\nNothing of the kind\n")
    whole = choose(*files, exclusions=listed, leave_out_types=["erratum"])
    monkeypatch.setattr("embedflow.corpus.catalog.BATCH_RECORDS", 30)
    batched = choose(*files, exclusions=listed, leave_out_types=["erratum"])
    assert len(list(batched.batches())) > len(list(whole.batches())) == 1
    assert whole.facts["skipped"].keys() == {"duplicate", "erratum", "on the exclusion list"}
    assert batched.facts == whole.facts
    for table in ("articles", "lists", "journals", "skipped"):
        assert (
            getattr(batched, table)
            .drop("group", strict=False)
            .equals(getattr(whole, table).drop("group", strict=False))
        )


def test_the_text_hash_is_fixed_so_that_no_article_changes_side(choose):
    expected = int.from_bytes(blake2b(b"mossandrain", digest_size=8).digest())
    assert choose([record("Moss & Rain!")]).articles["text_hash"].item() == expected


def test_retractions_errata_and_listed_articles_are_left_out(choose, write):
    records = [
        record(doi=DOI),
        record(f"RETRACTED: {TITLE}"),
        record(f"Erratum to: {TITLE}"),
        record("A mistake of ours", type="Published Erratum"),
        record("Correction of a gene in moss"),
        record("Listed by its DOI", doi="10.1000/listed"),
        record("Listed, by its title"),
        record("Listed by its id", id="k7"),
    ]
    listed = write("https://doi.org/10.1000/LISTED\nlisted, by its title.\nk7\nk8\n")
    selection = choose(
        records, leave_out_types=["Erratum"], keep_retracted=False, exclusions=listed
    )
    assert selection.facts["skipped"] == {"erratum": 2, "on the exclusion list": 3, "retracted": 2}
    assert selection.articles["record"].to_list() == [5]
    assert "such as k8" in selection.facts["advice"][-1]


def in_journals(*groups):
    return [
        record(f"Article {group} {n} of many", journal=journal, issn=issn)
        for group, (journal, issn, count) in enumerate(groups)
        for n in range(count)
    ]


def sizes(selection):
    return dict(selection.journals.select("journal", "articles").rows())


def test_spellings_and_issns_make_one_journal(choose):
    selection = choose(
        in_journals(
            ("ROOFS & TILES", ROOFS, 5),
            ("The Roofs and Tiles.", None, 1),
            ("RT Review", ROOFS.replace("-", ""), 1),
            (None, ROOFS, 1),
        )
    )
    assert sizes(selection) == {"RT Review": 8}
    assert selection.journals["issns"].to_list() == [[ROOFS]]


def test_a_stray_record_an_invalid_issn_or_a_qualifier_joins_nothing(choose):
    groups = [
        ("Roofs", ROOFS, 5),
        ("Walls", WALLS, 5),
        ("Walls", ROOFS, 1),
        ("Barns (Czech Republic)", "1234-5678", 2),
        ("Barns (United Kingdom)", "1234-5678", 2),
        ("屋顶", "0000-0000", 2),
        ("墙", "0000-0000", 2),
    ]
    selection = choose(in_journals(*groups))
    assert sizes(selection) == {name: 2 for name, *_ in groups} | {"Roofs": 5, "Walls": 6}
    assert selection.journals.filter(journal="Walls")["issns"].to_list() == [[WALLS]]


def test_one_record_with_two_issns_does_not_join_their_journals(choose):
    groups = [("Roofs", ROOFS, 5), ("Walls", WALLS, 5), ("Rf", f"{ROOFS}; {WALLS}", 1)]
    assert sizes(choose(in_journals(*groups))) == {"Roofs": 6, "Walls": 5}


def test_a_journals_key_is_never_empty():
    assert journal_keys(pl.Series(["The", "+", None])).to_list() == ["the", "+", None]


def test_the_user_can_merge_and_split_journals(choose, write):
    records = in_journals(("Roofs", ROOFS, 3), ("Roofs", BARNS, 2), ("Tiles", WALLS, 4))
    rules = write(f"Name;ISSN;Journal\ntiles;;Roofs\n;{BARNS};Roofs (Prague)\n")
    assert sizes(choose(records)) == {"Roofs": 5, "Tiles": 4}
    assert sizes(choose(records, journals=rules)) == {"Roofs": 7, "Roofs (Prague)": 2}
    with pytest.raises(InputError, match="two journals"):
        choose(records, journals=write("name,journal\nTiles,A\nTILES,B\n"))


def test_a_publisher_has_one_name():
    names = publisher_names(
        {
            "PERGAMON-ELSEVIER SCIENCE LTD": 1,
            "Routledge": 1,
            "AMER MOSS SOC INC": 9,
            "American Moss Society": 1,
            "Springer Publishing Company": 1,
        }
    )
    assert list(map(names.get, sorted(names))) == [
        "American Moss Society",
        "American Moss Society",
        "Elsevier",
        "Taylor & Francis",
        "Springer Publishing Company",
    ]


def test_a_journals_publisher_is_its_most_recent_and_no_name_is_cut_or_shouted(choose):
    given = [
        (2010, "WILEY"),
        (2011, "WILEY"),
        (2019, "OXFORD UNIV PRESS"),
        (2021, "Royal Society of"),
    ]
    records = [
        record(
            f"Moss in {year} on roofs", year=year, publisher=name, journal="IEEE JOURNAL OF MOSS"
        )
        for year, name in given
    ]
    (journal,) = choose(records).journals.select("journal", "publisher", "kind").rows()
    assert journal == ("IEEE Journal of Moss", "Oxford University Press", "journal")


def test_a_section_with_its_own_issn_stays_apart_from_its_parent(choose):
    given = [("Roofs", ROOFS)] * 4 + [("Roofs: Tiles", ROOFS)] * 3 + [("Roofs: Tiles", WALLS)] * 2
    records = [
        record(f"Moss on {n} old roofs", journal=j, issn=i) for n, (j, i) in enumerate(given)
    ]
    assert choose(records).journals.select("journal", "articles").rows() == [
        ("Roofs", 4),
        ("Roofs: Tiles", 5),
    ]


def test_languages_are_counted_and_can_be_chosen(choose):
    spanish = "Medimos el musgo en noventa tejados y encontramos más en el lado norte de las casas."
    records = [
        record(),
        record("Musgo", abstract=spanish),
        record("Moos auf Dächern", language="ger"),
    ]
    assert choose(records).facts["languages"] == {"de": 1, "en": 1, "es": 1}
    kept = choose(records, languages=["English", "de"])
    assert kept.skipped["reason"].to_list() == ["in another language: es"]
    with pytest.raises(InputError, match="Klingonish"):
        choose(records, languages=["Klingonish"])


def test_a_note_counts_every_article_that_is_left_out(choose):
    some = [record("Moss on old roofs", keywords="a; b"), record("Lichen on old walls")]
    none = [record("Ivy on old barns"), record("Fern in old wells"), record("Moss on old roofs")]
    (note,) = [note for note in choose(some, none).facts["advice"] if "no keywords" in note]
    assert note.startswith("3 articles have no keywords")
    assert "with none account for 2." in note
