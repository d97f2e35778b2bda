import base64
import csv
import io
import re
from xml.etree import ElementTree

import polars as pl
import pytest
from markdown_it import MarkdownIt
from PIL import Image

from embedflow.cli.main import main
from embedflow.report.document import Chart, Column, Document, Section, Series, histogram, table
from embedflow.report.images import draw
from embedflow.report.markdown import section_markdown
from embedflow.studies.figures import file_writers


def odd_section(name):
    frame = pl.DataFrame({"journal": [name], "gain": [-0.5]})
    columns = [Column("journal", "Journal"), Column("gain", "Gain", ".1f")]
    bars = Series(name="n", mark="bars", x=[1], y=[name[:40]])
    blocks = [
        table(frame, columns, name="table", title="T"),
        Chart(name="chart", title="C", series=[bars], headline=True),
    ]
    return Section(name="s", title="S", blocks=blocks)


def test_a_histogram_keeps_outliers_in_its_outer_bins():
    bars = histogram("h", [-9, 0.5, 1.5, 1.6, 99], [0, 1, 2])
    assert (bars.x, bars.y) == ([0.5, 1.5], [0.4, 0.6])


def test_svg_keeps_text_as_text_and_its_bytes_the_same(odd_name):
    chart = odd_section(odd_name).blocks[1]
    svg = draw(chart, "svg")
    assert odd_name[:40] in [element.text for element in ElementTree.fromstring(svg).iter()]
    assert draw(chart, "svg") == svg


def test_years_get_whole_ticks():
    line = Series(name="n", mark="line", x=[2021, 2022, 2023], y=[0.1, 0.3, 0.2])
    svg = ElementTree.fromstring(draw(Chart(name="c", title="", series=[line]), "svg"))
    years = [each.text for each in svg.iter() if (each.text or "").startswith("20")]
    assert years == ["2021", "2022", "2023"]


def test_markdown_keeps_text_as_text_and_embeds_the_headline_chart(odd_name):
    html = MarkdownIt().enable("table").render(section_markdown(odd_section(odd_name)))
    page = ElementTree.fromstring(f"<div>{html}</div>")
    assert [cell.text for cell in page.iter("td")] == [odd_name, "-0.5"]
    (source,) = re.findall(r'src="data:image/png;base64,([^"]+)"', html)
    assert Image.open(io.BytesIO(base64.b64decode(source))).format == "PNG"


def test_exported_tables_hold_no_formula(tmp_path, odd_name):
    document = Document(title="", subtitle="", sections=[odd_section(odd_name)])
    file_writers(document, [], 100)["table.csv"](tmp_path / "table.csv")
    rows = csv.reader((tmp_path / "table.csv").read_text("utf-8-sig").splitlines())
    assert list(rows) == [["Journal", "Gain"], [f"'{odd_name}", "-0.5"]]


def test_export_saves_figures_tables_and_the_map(mapped_run, tmp_path):
    command = ["export", "--workspace", str(mapped_run.layout.root), "--out", str(tmp_path)]
    assert main([*command, "--format", "PNG", "--dpi", "50"]) == 0
    assert Image.open(tmp_path / "journal-map.png").width == 450
    assert not list(tmp_path.glob("*.svg"))
    items = pl.read_csv(tmp_path / "vosviewer_map.txt", separator="\t")
    journals = pl.read_csv(mapped_run.out / "journal_map.csv")
    assert (
        items["label", "x", "weight<Articles>"].rows()
        == journals["journal", "x", "articles"].rows()
    )
    links = pl.read_csv(tmp_path / "vosviewer_network.txt", separator="\t", has_header=False)
    assert {*links.to_series(0), *links.to_series(1)} == set(items["id"])


def test_export_does_not_displace_a_runs_results(mapped_run, capsys):
    workspace = str(mapped_run.layout.root)
    assert main(["export", "--workspace", workspace, "--out", str(mapped_run.out)]) == 2
    assert "holds the results of a run" in capsys.readouterr().err
    assert (mapped_run.out / "report.html").exists()


@pytest.mark.filterwarnings("error:Glyph")
def test_a_png_takes_the_letters_that_its_font_lacks_from_another(monkeypatch):
    # A system may have no East Asian font, so one of matplotlib's stands in, with a Fraktur letter.
    chart = odd_section("\U0001d504").blocks[1]
    with pytest.warns(UserWarning, match="Glyph"):
        boxed = draw(chart, "png", dpi=30)
    monkeypatch.setattr("embedflow.report.images._EAST_ASIAN_FONTS", ("Absent", "STIXGeneral"))
    assert draw(chart, "png", dpi=30) != boxed
