"""What a picture shows, read from its SVG or its figure; and that drawing it harms no file."""

import os
import resource
from pathlib import Path

import pytest
from conftest import ROOT, process
from matplotlib.figure import Figure

from regress import pipeline, reports
from regress.options import Options
from regress.writer import picture

DATA = "x,y\n0,1.0\n1,2\n2,6\n"


def drawn(name, formula=None, **options):
    typed = {
        name: value if isinstance(value, list) else [value] for name, value in {"plot": "a.png", **options}.items()
    }
    figure = Figure()
    picture.draw(pipeline.run([ROOT / "testdata" / name], reports.chosen(Options(formula, typed))).picture, figure)
    return figure


def test_error_bars_a_band_and_the_equation():
    above, _ = drawn("ball.txt", poly="2", sigma="err", interval="confidence").axes
    bars, points, band = above.collections
    assert (
        bars.get_segments()[0].ravel().tolist() == pytest.approx([0, 1.226, 0, 1.286])
        and len(points.get_offsets()) == 16
    )
    assert band.get_paths() and above.get_title("left").startswith(
        "h = (−4.899 ± 0.049) t² + (7.476 ± 0.076) t + (1.231 ± 0.024)\nχ² = 9.03"
    )


def test_log_axes_are_in_the_columns_own_units():
    above, _ = drawn("plants.csv", "log(height) ~ log(dose) + bed").axes
    assert (above.get_xscale(), above.get_yscale(), above.get_ylabel(), len(above.lines)) == ("log", "log", "height", 2)
    assert above.collections[0].get_offsets()[0].tolist() == pytest.approx([0.5, 11.3])


def test_the_range_takes_in_a_forecast():
    above, _ = drawn("disk.csv", x=["days(day)"], solve=["100"]).axes
    assert (
        above.lines[-1].get_ydata() == pytest.approx([100], abs=1e-4)
        and above.get_xlim()[1] > above.lines[-1].get_xdata()[0]
    )


def test_a_window_has_a_panel_for_each_coefficient():
    figure = drawn("disk.csv", x=["days(day)"], window="7", title="Growth")
    assert [each.get_ylabel() for each in figure.axes] == [
        "days(day)",
        "intercept",
    ] and figure.get_suptitle() == "Growth"


def test_an_input_is_never_replaced(regress):
    Path("a.svg").write_text(DATA)
    os.link("a.svg", "b.svg")
    regress(None, "a.svg", "--plot", "b.svg").refuses("overwrite", status=2)
    regress(DATA, "--predict", "a.svg", "--plot", "./a.svg").refuses("overwrite", status=2)
    assert Path("a.svg").read_text() == DATA


def test_a_failed_run_leaves_the_old_picture_whole(regress, tmp_path):
    Path("a.png").write_text("old")
    Path("new").write_text("x\n1\n1O\n")
    regress(DATA, "--predict", "new", "--plot", "a.png").refuses("1O")
    process(
        DATA, "--plot", "a.png", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
    ).refuses("a.png")
    assert Path("a.png").read_text() == "old" and {path.name for path in tmp_path.iterdir()} == {"a.png", "new", "in"}


def test_a_notebooks_backend_and_the_last_date(tmp_path):
    environment = {**os.environ, "MPLBACKEND": "module://matplotlib_inline.backend_inline"}
    data = "t,y\n2024-01-01,1\n2024-01-02,3\n9999-12-31,2\n"
    assert process(data, "-x", "days(t)", "--plot", tmp_path / "a.png", env=environment).status == 0
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_plots(regress):
    data = "$k$,$\\x$,y\n" + "".join(f"_{i % 2},{i},{i * i % 11}\n" for i in range(20))
    for name, start in [("a.png", b"\x89PNG"), ("a.PDF", b"%PDF"), ("a.svg", b"<?xml")]:
        assert regress(data, "-g", 1, "--plot", name) == regress(data, "-g", 1)
        assert Path(name).read_bytes().startswith(start)
    assert ">$\\x$<" in Path("a.svg").read_text() and ">_1:" in Path("a.svg").read_text()
    regress(data, "--plot", "nowhere/a.png").refuses("nowhere/a.png")


def test_a_large_plot_is_a_repeatable_sample(tmp_path):
    data = "".join(f"{i},{i * i % 1013}\n" for i in range(200_000))
    for jobs in (1, 2):
        assert process(data, "--plot", tmp_path / f"{jobs}.svg", "-j", jobs).status == 0
    picture = (tmp_path / "1.svg").read_text()
    assert picture == (tmp_path / "2.svg").read_text() and 7000 < picture.count("<use") < 9000


def test_a_plot_without_matplotlib_says_so_before_reading(regress, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    regress("", "--plot", "a.png", "absent").refuses("[plot]", status=2)
