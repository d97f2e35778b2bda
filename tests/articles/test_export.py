import polars as pl

from embedflow import Run
from embedflow.engine.execution import run_in_process
from embedflow.settings.loading import load_settings
from embedflow.stages.graph import new_request
from embedflow.studies.figures import export

LISTS = [
    *["Coral bleaching; smart city; art"] * 4,
    "Bleached corals; Smart Cities; T cell; B cell",
    "smart-city; assisted reproductive technology; IT; internet of things",
    "Internet of Things; IoT; Models, Animal; science policy",
    "internet of things (IoT); animal model; animal model; policy science",
]


def test_export_writes_article_vectors_and_a_thesaurus(tmp_path):
    titles = [f"Coral reefs and cities, {'part ' * n}" for n in range(len(LISTS) - 1)] + ["Xqzvwk"]
    pl.DataFrame({"title": titles, "author keywords": LISTS}).write_csv(tmp_path / "a.csv")
    settings = load_settings(overrides={"vectors.dimensions": 8, "vectors.min_count": 2})
    run = run_in_process(
        new_request([tmp_path / "a.csv"], settings, ["similarity", "frequencies"], tmp_path / "ws")
    )
    export(run, tmp_path / "out", (), 100)

    vectors = pl.read_parquet(tmp_path / "out" / "article_vectors.parquet")
    assert vectors.equals(Run(run).article_vectors())
    sizes = vectors.join(Run(run).articles, on="id").select("title", pl.col("vector").list.len())
    assert dict(sizes.rows()) == {title.strip(): 8 for title in titles[:-1]} | {"Xqzvwk": None}
    thesaurus = pl.read_csv(tmp_path / "out" / "vosviewer_thesaurus.txt", separator="\t")
    assert thesaurus.columns == ["label", "replace by"]
    assert dict(thesaurus.rows()) == {
        "bleached corals": "coral bleaching",
        "smart cities": "smart city",
        "smart-city": "smart city",
        "models, animal": "animal model",
        "iot": "internet of things",
        "internet of things (iot)": "internet of things",
    }
