import base64
import csv
import io

import downloads
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from stylelib.measures import Estimate
from stylelib.report import display, dot_plot, in_words, radar_plot, say, show_figure, show_table
from stylelib.report.display import Numbering, collected, mark_published

HOSTILE = '<script>alert(1)</script> {ref}`x` $a$ \\(b\\) **c** "d"'


@pytest.fixture
def shown(monkeypatch):
    pages = []

    def keep(bundle, raw):
        pages.append(BeautifulSoup(bundle["text/html"], "html.parser"))

    monkeypatch.setattr(display, "display", keep)
    monkeypatch.setattr(display, "get_ipython", lambda: "a notebook")
    mark_published(False)
    yield pages
    mark_published(False)


def dots(*encoders):
    table = pd.DataFrame({"hue": encoders, "y": "y", "panel": "p"}).assign(
        x=[Estimate(1, 0, 2)] * len(encoders)
    )
    return dot_plot(table, x="x", y="y", hue="hue", panel="panel")


def test_text_stays_text_in_prose_tables_and_figures(shown):
    say(HOSTILE, lead=HOSTILE)
    show_table(pd.DataFrame({HOSTILE: [HOSTILE]}), HOSTILE)
    # As maths, this label would stop matplotlib.
    table = pd.DataFrame({"x": [Estimate(1, 0, 2)], "y": "$\\nonsense{$", "hue": "h", "panel": HOSTILE})
    show_figure(dot_plot(table, x="x", y="y", hue="hue", panel="panel"), HOSTILE, alt=HOSTILE)
    for page in shown:
        assert HOSTILE in page.text
        assert not page.find("script")
        assert all(text == "$" for text in page.strings if "$" in text)
    assert shown[2].img["alt"] == HOSTILE


def test_a_link_takes_whole_phrases_and_leaves_text_as_text(shown):
    links = {"6%": "a.ipynb#six", "6% [5%, 7%]": "b.ipynb", HOSTILE: '"><b>'}
    say(f"36%, 1.6%, 6% and 6% [5%, 7%] {HOSTILE}", links=links)
    show_table(pd.DataFrame({"text": ["6%\nof 36%"]}), "Shares.", links=links)
    assert [link["href"] for link in shown[0].select("a")] == list(links.values())
    assert HOSTILE in shown[0].text and not shown[0].select("script, b")
    assert [link.text for link in shown[1].select("td a")] == ["6%"]


def test_a_mapping_is_a_paragraph_for_each_lead(shown):
    say({})
    say({"First.": "One.", "": "Two."})
    assert [str(page.p) for page in shown] == ["<p><strong>First.</strong> One.</p>", "<p>Two.</p>"]


def test_only_the_grids_labels_are_put_in_words():
    table = pd.DataFrame(
        {
            "train": "pertle-lite",
            "test": "a",
            "schema": ["pertle-lite", "polite", None],
            "tertle-lite": 1,
            8: 2,
        }
    )
    worded = in_words(table)
    assert list(worded) == ["trained on", "tested on", "schema", "TertLE Lite", 8]
    assert worded["schema"].fillna("").tolist() == ["PertLE Lite", "polite", ""]
    assert (worded["trained on"][0], table["schema"][0]) == ("pertle-lite", "pertle-lite")


def test_a_download_has_full_precision_and_no_formula(shown):
    table = pd.DataFrame(
        {
            "=name": ["=1+1", "-x", "@a", "a\r=b"],
            "n": -1.23456,
            "MRR": [Estimate(0.5, 0.25, 0.75)] * 2 + [0.125, None],
        }
    )
    show_table(table, "Caption", ".1f")
    assert [cell.text for cell in shown[0].tbody.tr] == ["=1+1", "−1.2", "0.5 [0.2, 0.8]"]
    data = base64.b64decode(shown[0].a["href"].partition(",")[2]).decode("utf-8-sig")
    header, *rows = csv.reader(io.StringIO(data, newline=""))
    assert header == ["'=name", "n", "MRR", "MRR low", "MRR high"]
    assert rows[0] == ["'=1+1", "-1.23456", "0.5", "0.25", "0.75"]
    assert [row[2:] for row in rows[2:]] == [["0.125", "", ""], ["", "", ""]]
    assert [row[0] for row in rows[1:]] == ["'-x", "'@a", "a\r=b"]


def test_the_check_of_a_download_sees_a_wrong_or_absent_number(shown):
    show_table(
        pd.DataFrame({"kept": [Estimate(0.5, 0.25, 0.75), 0.91], "p": [1e-5, 0.2]}), "A", {"kept": ".0%"}
    )
    assert downloads.missing_from_csv(shown[0]) == []
    for wrong, count in [
        (b"kept,kept low,kept high,p\n0.5,0.25,0.7,0\n,,,0.2", 2),
        (b"kept,p\n0.5,0.1\n1,0.2", 3),
    ]:
        shown[0].a["href"] = "," + base64.b64encode(wrong).decode()
        assert len(downloads.missing_from_csv(shown[0])) == count


def test_a_value_that_rounds_to_zero_has_no_minus(shown):
    table = pd.DataFrame({"a": [-0.001], "b": [Estimate(-0.001, -0.02, -0.0)], "c": [-0.001]})
    show_table(table, "Caption", {"a": ".2f", "b": "+.2f", "c": ".0%"})
    assert [cell.text for cell in shown[0].tbody.tr] == ["0.00", "0.00 [−0.02, 0.00]", "0%"]


@pytest.mark.skipif(not downloads.PDFLATEX, reason="needs pdflatex on the PATH")
@pytest.mark.parametrize("copies", [1, 20])
def test_text_stays_text_in_latex(shown, tmp_path, copies):
    texts = ["[1] \\input{absent} 100% & #1_a ^~ $x$ -- <b>", "* two\n\nlines\n", "\\end{tabular} ^^5c Δη²"]
    show_table(pd.DataFrame({"a_b": texts * copies, "n": -1.0}), f"{HOSTILE}\n\n50% of {{it")
    latex = downloads.of_kind(shown[0], ".tex").decode()
    assert r"{[}1] \textbackslash{}input\{absent\} 100\% \& \#1\_a" in latex and "& $-$1.000" in latex
    assert ("{longtable}" in latex) == (copies > 1)
    assert "Output written" in downloads.compiled(downloads.files(shown[0]), tmp_path)


def test_a_page_numbers_its_tables_and_figures_apart_and_names_each_once():
    table = pd.DataFrame({"x": [Estimate(1, 0, 2)], "y": "y", "hue": "h", "panel": "p"})
    with collected() as parts:
        show_table(table, "The drop, in A&B's words.")
        show_figure(dots("h"), "中文", alt="A dot.")
        show_table(table, "The drop, in A&B's words.")
        say('<figure class="table-figure"><figcaption>Only text</figcaption>')
    page = BeautifulSoup("".join(map(Numbering("page"), parts)), "html.parser")
    anchors = ["table-drop-b-words", "figure-untitled", "table-drop-b-words-2"]
    assert [figure["id"] for figure in page.select("figure")] == anchors
    assert [(link.text, link["href"][1:]) for link in page.select(".numbered")] == list(
        zip(["Table 1.", "Figure 1.", "Table 2."], anchors, strict=True)
    )
    files = downloads.files(page)
    assert sorted(files) == [
        "page-figure-1.pdf",
        *(f"page-table-{n}.{to}" for n in "12" for to in ("csv", "tex")),
    ]
    assert files["page-figure-1.pdf"].startswith(b"%PDF") and b"/Type3" not in files["page-figure-1.pdf"]


def test_a_published_table_or_figure_says_so_wherever_it_goes(shown):
    table, figure = pd.DataFrame({"MRR": [0.5]}), dots("UAR")
    show_table(table, "Scores.")
    mark_published(True)
    show_table(table, "Scores.", published=False)
    with collected() as card:
        show_table(table, "Scores.")
    show_table(table, "Scores.")
    show_figure(figure, "Dots.", alt="A dot.")
    *own, theirs, drawn = shown
    for page in [*own, BeautifulSoup(card[0], "html.parser"), theirs]:
        texts = [page.text, *(content.decode() for content in downloads.files(page).values())]
        assert ["published study" in text for text in texts] == [page is theirs] * 3
    assert "published study" in drawn.text and "published study" in figure.get_supxlabel()
    assert 'id="table-scores"' in Numbering("page")(str(theirs))


def test_a_script_prints_text(capsys):
    say("One.", lead="First.")
    show_table(pd.DataFrame({"MRR": [Estimate(0.5, 0.25, 0.75)]}), "Scores.", ".2f", published=False)
    show_figure(dots("UAR"), "Dots.", alt="A dot.", published=False)
    printed = " ".join(capsys.readouterr().out.split())
    assert printed == "First. One. Scores. MRR 0.50 [0.25, 0.75] [Figure] Dots."


def test_an_encoder_keeps_its_colour_and_none_is_shared():
    several, alone = (
        [line.get_color() for line in dots(*names).axes[0].lines]
        for names in (["SBERT", "other", "UAR 10", "UAR 20"], ["SBERT"])
    )
    assert several[0] == alone[0] and len(set(several)) == 4


def test_a_radar_takes_the_probes_table_and_spans_its_family_means():
    errors = pd.DataFrame({"family": list("aabbc"), "mse": [0.7, 0.9, 1.0, None, 0.9]})
    [axis] = radar_plot(errors, value="mse", spoke="family").axes
    assert list(axis.lines[-1].get_ydata()) == pytest.approx([0.8, 1.0, 0.9, 0.8])
    assert 0.7 < axis.get_ylim()[0] < 0.8 and axis.get_ylim()[1] > 1
