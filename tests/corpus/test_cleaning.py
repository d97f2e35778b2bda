import polars as pl
import pytest

from embedflow.corpus.cleaning import clean_abstract, clean_title
from embedflow.corpus.keywords import split_keywords
from embedflow.corpus.languages import without_translations

BODY = "Moss covers the roofs of 12 towns. It holds 40% of the rain."


@pytest.mark.parametrize(
    "ending",
    [
        "© 2021 Roof Press Ltd. All rights reserved.",
        "© 2021, The Author(s), under exclusive licence to Roof Press.",
        "(C) 2009 Roof Press B.V. All rights reserved.",
        "(c) Society for Mosses, 2000.",
        "Copyright (C) 2004 Moss & Sons, Ltd.",
        "Copyright 2011 by the authors. Licensee Roof Press, Basel.",
        "& COPY; 2023 Roof Press.",
        "2005 Roof Press Inc. All rights reserved.",
        "This article is protected by copyright. All rights reserved.",
        "(PsycINFO Database Record (c) 2019 APA, all rights reserved)",
        "Moss Roofs 42: 788-797, 2010",
        "J. Moss Res. 225: 385-389, 2010. (C) 2010 Roof Press, Inc.",
        "(Mosses. 2000;96:2592-2598)",
        "Mosses (2010) 24, 1901-1909; doi:10.1000/moss.2010.1; published online 16 May 2010",
        "DOI: 10.1000/moss.1",
        "(JEL D43, L13, O30)",
        "JEL Codes: D02, H1.",
        "Graphical abstract: [Figure not available: see fulltext.].",
        "(ABSTRACT TRUNCATED AT 250 WORDS)",
        "Keywords: moss, rain",
    ],
)
def test_notices_go_from_the_end(ending):
    assert clean_abstract(f"{BODY} {ending}") == BODY


@pytest.mark.parametrize(
    "start",
    [
        "© 2016 Roof Press Ltd",
        "© 2016 Roof Press B.V. ",
        "© 2017, The Author(s). ",
        "Copyright © 2015 Moss & Sons, Ltd. ",
        "© 2019 Roof Press Inc. All rights reserved. ",
        "Abstract: ",
        "Background. ",
        "PURPOSE - ",
    ],
)
def test_notices_and_headings_go_from_the_start(start):
    assert clean_abstract(start + BODY) == BODY


def test_a_summary_after_the_notice_stays():
    text = f"{BODY} (c) 2018 The Moss Society. We counted roofs."
    assert clean_abstract(text) == f"{BODY} We counted roofs."


@pytest.mark.parametrize(
    "structured",
    [
        "BACKGROUND: Moss grows. MATERIALS AND METHODS: We looked. RESULTS: It grew.",
        "Purpose – Moss grows. Design/methodology/approach – We looked. Findings – It grew.",
        "Background Moss grows. Methods We looked. Results It grew.",
    ],
)
def test_headings_of_structured_abstracts_go(structured):
    assert clean_abstract(structured) == "Moss grows. We looked. It grew."


@pytest.mark.parametrize(
    "text",
    [
        "The effect held (p < 0.05, n > 30) when a<b and c>d, and p<0.01 for x<y.",
        "Copyright law protects authors. Copyright holders say that all rights reserved is enough.",
        "We study the © symbol in law. Copyright in the 2001 directive is broad.",
        "We test (a) moss, (b) lichen and (c) algae. (C) cells were not counted.",
        "Design Thinking changes firms. Results suggest that it pays.",
        "R&D at AT&T costs $5 to $10 per sun & star; the set {1, 2} is small.",
        "The theory is old. It was first stated long ago (Moss 2004:46).",
        "We map subjects to the JEL Classification Codes of economics.",
        "The letters were found. They were published by Ada Moss in a book.",
    ],
)
def test_real_text_stays(text):
    assert clean_abstract(text) == text


@pytest.mark.parametrize(
    ("marked", "plain"),
    [
        ("CO<sub>2</sub> in <i>Bryum</i>", "CO2 in Bryum"),
        (
            "<jats:title>Abstract</jats:title><jats:p>One.</jats:p><jats:p>Two.</jats:p>",
            "One. Two.",
        ),
        ('<p class="x">One<br/>two</p>', "One two"),
        ("Salt &amp;amp; moss, p &lt; 0.05, &#945;", "Salt & moss, p < 0.05, α"),
        ("&lt;i&gt;Bryum&lt;/i&gt;", "Bryum"),
        ("A caf & eacute; roof", "A café roof"),
        (
            r"M{\"u}ller's \textit{Bryum} \& 5\% or 6% of $\alpha_2$",
            "Müller's Bryum & 5% or 6% of α2",
        ),
        (r"Mixtures of \water and {\it salt}", "Mixtures of water and salt"),
        ("Cafe\u0301\u00a0roofs\r\n\tand\u00ad moss\0", "Café roofs and moss"),
    ],
)
def test_markup_goes(marked, plain):
    assert clean_title(marked) == plain


@pytest.mark.parametrize(
    "placeholder",
    ["[Not Available].", "[No abstract available]", "N/A", " - ", "", None, "© 2020 Roof Press."],
)
def test_placeholders_are_missing(placeholder):
    assert clean_abstract(placeholder) is None


@pytest.mark.parametrize(
    ("typed", "keywords"),
    [
        ("moss; Roofs, green ;", ["moss", "Roofs, green"]),
        ("moss|rain", ["moss", "rain"]),
        ("moss\nrain", ["moss", "rain"]),
        ("moss, 2,4-D (toxicity, analysis)", ["moss", "2,4-D (toxicity, analysis)"]),
        ("""['moss', "Owl's roof"]""", ["moss", "Owl's roof"]),
        ("R&amp;D; moss", ["R&D", "moss"]),
        ("[]", []),
        (None, []),
    ],
)
def test_keywords_are_split_as_typed(typed, keywords):
    assert split_keywords(typed) == keywords


@pytest.mark.parametrize(
    "typed",
    [
        "Keywords: moss, roof tile, 2,4-D, t(9;22), Diabetes Mellitus, Type 2.",
        "moss · roof tile · 2,4-D · t(9;22) · Diabetes Mellitus, Type 2",
        "moss | roof tile | 2,4-D | t(9;22) | Diabetes Mellitus, Type 2",
        "moss, roof tile; 2,4-D; t(9;22); Diabetes Mellitus, Type 2;",
        "KEY WORDS\nmoss; roof\ntile; 2,4-D; t(9;22);\nDiabetes Mellitus, Type 2",
        "moss, roof\ntile, 2,4-D, t(9;22), Diabetes Mellitus, Type 2",
        "moss\r\nroof tile\r\n2,4-D\r\nt(9;22)\r\nDiabetes Mellitus, Type 2\r\n",
        "1. moss\n2. roof tile\n3) 2,4-D\n4. t(9;22)\n5. Diabetes Mellitus, Type 2",
        "• moss\n• roof tile\n• 2,4-D\n• t(9;22)\n• Diabetes Mellitus, Type 2",
        "*moss/physiology; roof tile; 2,4-D; N/A; t(9;22); Diabetes Mellitus, Type 2/*therapy",
    ],
)
def test_one_list_however_it_is_typed(typed):
    expected = ["moss", "roof tile", "2,4-D", "t(9;22)", "Diabetes Mellitus, Type 2"]
    assert split_keywords(typed) == expected


def test_what_looks_like_a_separator_or_a_qualifier_may_be_a_name():
    names = ["CuSO4·5H2O", "N,N-dimethyl", "A*", "Bangkok, Thailand", "input/output", "Aedes spp."]
    assert split_keywords("; ".join(names)) == names


ENGLISH = "We measured how long the moss on green roofs holds rain. Thicker mats hold more of it."


@pytest.mark.parametrize(
    "translation",
    [
        "Medimos cuánto tiempo retiene la lluvia el musgo de los techos verdes.",
        "Zmierzyliśmy, jak długo mech na zielonych dachach zatrzymuje wodę deszczową.",
        "We hebben gemeten hoe lang het mos op groene daken de regen vasthoudt na een zware bui.",
        "Мы измерили, как долго мох на зелёных крышах удерживает дождь.",
        "我们测量了绿色屋顶上的苔藓能够保持雨水多长时间。",
    ],
)
def test_a_translation_is_told_from_its_original(translation):
    both = [f"{ENGLISH} {translation}", f"{translation} {ENGLISH}", ENGLISH + translation]
    texts = pl.Series([*both, ENGLISH, translation, None])
    assert without_translations(texts, ["en"]).to_list() == [*[ENGLISH] * 4, translation, None]


def test_the_corpus_chooses_the_original():
    english, spanish = "The moss of green roofs", "El musgo de los techos verdes y la lluvia"
    titles = pl.Series([f"{english} [{spanish}]"])
    assert without_translations(titles, ["en", "es"]).item() == english
    assert without_translations(titles, ["es", "en"]).item() == spanish
