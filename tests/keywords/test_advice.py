"""What an editor is told about a list. The demo's fields are those of its journals."""

import polars as pl
import pytest

from embedflow.cli.main import main
from embedflow.keywords.auditor import auditor_of

KEYWORDS = ["sea turtles", "marine heatwaves", "sea level rise"]
STRANGERS = ["Monetary policy", "Breast cancer", "Football", "Voting", "Software"]
SPANISH = (
    "Estudiamos la relación entre las tortugas marinas y el aumento del nivel del mar en playas "
    "de anidación del Pacífico, con datos de veinte años de muestreo y un modelo de la población."
)


@pytest.fixture(scope="module")
def auditor(demo_run):
    return auditor_of(demo_run)


@pytest.fixture(scope="module")
def abstract(demo_corpus):
    texts = pl.read_parquet(demo_corpus)["abstract"].drop_nulls()
    marine = texts.filter(
        texts.str.contains("sea turtles") & texts.str.contains("marine heatwaves")
    )
    return f"{marine[0]} Sea level rise matters too."


def test_a_sound_list_is_told_so_and_gets_a_verdict(auditor, abstract):
    audit = auditor.audit(abstract, KEYWORDS)
    assert (audit.headline, audit.notices) == ("None of the 3 keywords needs a look.", [])
    assert f"Keyword Distance Ratio (KDR) is {audit.kdr:.3f}, which is {audit.verdict}" in (
        audit.kdr_summary
    )


def test_the_ratio_never_reassures_about_a_flagged_list(auditor, abstract):
    for extra in (["sea turtle"], ["xqzvwk sea"], ["heart failure", "code review"], STRANGERS):
        audit = auditor.audit(abstract, [*KEYWORDS, *extra])
        assert audit.headline.startswith(f"{audit.n_flagged} of {3 + len(extra)} keywords need")
        assert audit.verdict in (None, "low")
        assert not {"usual", "typical", "covers"} & set(audit.kdr_summary.split())


def test_keywords_of_other_fields_are_flagged(auditor, abstract):
    advice = auditor.audit(abstract, STRANGERS).keywords
    assert all({"off_topic", "unknown"} & set(one.flags) for one in advice)


def test_the_command_leads_with_what_to_do(abstract, demo_run, capsys):
    typed = ["--abstract", abstract, "--keywords", "; ".join([*KEYWORDS, "Sea Turtle"])]
    main(["keywords", *typed, f"--workspace={demo_run.layout.root}"])
    printed = capsys.readouterr().out
    assert printed.startswith("1 of 4 keywords needs a look.")
    assert printed.index("repeats “sea turtles”") < printed.index("Keyword Distance Ratio")


@pytest.mark.parametrize(
    ("written", "usual"),
    [
        ("speceis richness", "species richness"),
        ("Species richnes", "species richness"),
        ("species rich-ness", "species richness"),
        ("speciesrichness", "species richness"),
        ("species?richness", "species richness"),
        ("Coastal biodiversty of turtles", "Coastal biodiversity of turtles"),
        ("Species Richness", None),
        ("salability", None),  # real words, though the corpus has "scalability" and "toxicity"
        ("tonicity", None),
        ("pervious pavement", None),
        ("Arch?eological", None),  # no "Arch?ecological"
        ("randomized trials", None),
        ("sea-turtle", None),
        ("xqzvwk", None),
    ],
)
def test_a_slip_gets_the_usual_form(auditor, abstract, written, usual):
    (advice,) = auditor.audit(f"{abstract} So does biodiversity.", [written]).keywords
    assert advice.usual_form == usual
    assert (advice.flags == ["misspelt"]) == (usual is not None)


@pytest.mark.parametrize(
    "translated",
    [
        ["tortugas marinas", "olas de calor", "aumento del nivel del mar", "paleoceanografía"],
        ["Meeresschildkröten", "Anstieg des Meeresspiegels", "Küste", "Umweltschutz"],
        ["морские черепахи", "海龟"],
    ],
)
def test_a_translation_is_no_fault(auditor, abstract, translated):
    audit = auditor.audit(f"{abstract} Peru.", [*KEYWORDS, "Peru", *translated, "Perú"])
    assert [one.keyword for one in audit.keywords if one.flags] == []
    assert "another language" in audit.keywords[4].remark


def test_a_bilingual_list_still_has_its_faults(auditor, abstract):
    given = [*KEYWORDS, "tortugas marinas", "aumento del nivel del mar", "Football"]
    assert [one.keyword for one in auditor.audit(abstract, given).keywords if one.flags] == [
        "Football"
    ]


def test_no_fragment_or_long_shot_is_suggested(auditor, abstract):
    text = f"Simi-larity of 600x600 pixels. {abstract} Simi-larity at 600x600 pixels."
    suggestions = auditor.audit(text, suggestions=30).suggestions
    assert 2 < len(suggestions) < 30
    assert min(one.chance for one in suggestions) >= 0.02
    shown = " ".join(one.keyword.lower() for one in suggestions)
    assert not any(piece in shown for piece in ("simi", "larity", "600"))


def test_no_part_of_a_web_address_is_suggested(auditor, abstract):
    def suggested(ending):
        found = auditor.audit(f"{abstract} {ending}", suggestions=30).suggestions
        return " ".join(one.keyword.lower() for one in found)

    assert "zeolite" in suggested("See zeolite-catalysts and zeolite-catalysts.")
    assert "zeolite" not in suggested("See https://example.org/zeolite-catalysts/zeolite-catalysts")


@pytest.mark.parametrize("order", [1, -1])
def test_a_text_with_its_translation_is_audited_without_it(auditor, abstract, order):
    keywords = [*KEYWORDS, "Monetary policy"]
    both = auditor.audit(" ".join([abstract, *[SPANISH] * 5][::order]), keywords)
    alone = auditor.audit(abstract, keywords)
    assert both.notices == ["Part of the text is in another language, and was left out."]
    assert (both.keywords, both.kdr) == (alone.keywords, alone.kdr)
    assert both.keywords[0].off_topic_score is not None


def test_it_says_when_the_text_is_not_english(auditor):
    audit = auditor.audit(SPANISH, KEYWORDS)
    assert "not in English (it looks like Spanish)" in audit.notices[0]
    assert audit.headline == "The keywords could not be checked against the text."
    assert audit.suggestions == []


def test_it_says_when_the_journal_is_unknown(auditor, abstract):
    name = auditor.selected.journals()["journal"][0]
    assert auditor.audit(abstract, KEYWORDS, journal=name.upper()).notices == []
    (notice,) = auditor.audit(abstract, KEYWORDS, journal=name[:-2]).notices
    assert f"no journal “{name[:-2]}”" in notice
    assert f"Did you mean {name}" in notice
