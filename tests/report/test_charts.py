import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from rich.cells import cell_len

from author_id.report import drawing
from author_id.report.charts import Chart

NAMES = ["$x^2$ \\frac", "_hidden", "김소월", "Żeromski", '<a href="x">&amp;</a>', "a\x1bb"]


def find_texts(svg, tag):
    return [element.text for element in ElementTree.fromstring(svg).findall(f".//{{*}}{tag}")]


def draw_names(axes):
    points = np.arange(2.0 * len(NAMES)).reshape(-1, 2)
    legend = drawing.scatter_groups(axes, points, NAMES, NAMES)
    drawing.add_legend(axes, [*legend.values()], [*legend])


@pytest.mark.filterwarnings("error")
def test_labels_and_tooltips_stay_literal_text():
    chart = Chart('A "chart"', draw_names, 600, 300)
    svg, expected = chart.svg, {*NAMES[:-1], "a\\x1bb"}
    assert expected < set(find_texts(svg, "text"))
    assert set(find_texts(svg, "title")) == expected
    assert find_texts(svg, "a") == []
    assert svg == chart.svg
    assert chart.to_png().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "pattern",
    [
        "An author with a long name,\nnumber {}{}",
        "가" * 30 + " {} {}",
        "{}_letter_to_the_editor_of_the_gazette_{}_final.txt",
        "case_2024_exhibit_{}_scanned_by_the_registry_page_{}_of_4_version_1.txt",
        "x" * 40 + "{}{}" + "x" * 40,
    ],
)
def test_shortened_labels_keep_the_parts_that_differ(pattern):
    names = [pattern.format(first, second) for first in range(1, 4) for second in range(1, 5)]
    labels = drawing.shorten_labels([*names, "short"], 20)
    assert len(set(labels)) == 13
    assert max(map(cell_len, labels)) <= 20
    assert labels[-1] == "short"


def test_label_points_omits_a_name_that_would_cover_points():
    crowd = np.random.default_rng(0).random((3000, 2))
    points = np.vstack([crowd, [[3, 3]]])

    def draw(axes):
        axes.scatter(*points.T)
        drawing.label_points(axes, np.array([[0.5, 0.5], [3, 3]]), ["crowded", "alone"], points)

    assert {"crowded", "alone"} & {*find_texts(Chart("", draw).svg, "text")} == {"alone"}


def test_importing_the_pages_does_not_import_matplotlib():
    modules = "author_id.cli, author_id.evidence.output_files, author_id.pipelines.report.pipeline"
    code = f"import sys, {modules}; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
