"""What a picture shows, read from its figure's objects or its file; and that drawing it harms no file."""

import html
import io
import json
import math
import os
import re
import resource
from datetime import date, timedelta
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from conftest import ROOT, process

from regress import pipeline, reports
from regress.api.kept import KeptFits
from regress.options import Options
from regress.reader.inputs import open_table
from regress.reports.plot import picture_of
from regress.writer import picture

DATA = "x,y\n0,1.0\n1,2\n2,6\n"
EPOCH = date(1970, 1, 1)


def table(header, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [header.split(","), *rows])


def noise(i):
    """Between -0.5 and 0.5, with no pattern that a line would take up."""
    return (i * i * 7 % 23) / 22 - 0.5


def months(first_year, count):
    days = [date(first_year + i // 12, i % 12 + 1, 1) for i in range(count)]
    return table("day,sales", [(day, 100 + 3 * day.month + day.year % 100 + noise(i)) for i, day in enumerate(days)])


PANEL = table(
    "firm,year,since,y",
    [
        (f"f{firm}", year, since, firm + year / 4 + max(0, since + 1) + noise(9 * firm + year))
        for firm in range(12)
        for year in range(8)
        for since in [max(-3, min(2, year - 3 - firm % 3)) if firm < 8 else -1]
    ],
)
SEASONAL = "sales ~ days(day) + factor(month(day))"


def outcome(source, formula=None, **options):
    """`source` is a table's text, or the name of a file among the test data."""
    given = {"plot": "a.png", **options}
    typed = {name: value if isinstance(value, list) else [value] for name, value in given.items()}
    opened = io.StringIO(source) if "\n" in source else ROOT / "testdata" / source
    return pipeline.run([opened], reports.chosen(Options([formula] if formula else [], typed)))


def drawn(source, formula=None, **options):
    figure = picture.figure_of(outcome(source, formula, **options).picture)
    figure.canvas.draw()
    return figure


def caption(figure):
    return figure.subfigs[0].get_suptitle()


def legend(figure):
    return [text.get_text() for box in figure.legends for text in box.get_texts()]


def parts(axes, label):
    return [artist for artist in axes.get_children() if artist.get_label() == label]


def ticks(axis):
    low, high = sorted(axis.get_view_interval())
    return [tick.label1.get_text() for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high]


def printed(regress, *arguments):
    return [[float(cell) for cell in line.split(",")[1:]] for line in regress(*arguments).out.splitlines()]


# Curves


def test_error_bars_a_band_and_the_equation():
    figure = drawn("ball.txt", poly="2", sigma="err", interval="confidence")
    above, below = figure.axes
    [bars], [points], [band] = (parts(above, label) for label in ("error bars", "points", "band"))
    assert bars.get_segments()[0].ravel().tolist() == pytest.approx([0, 1.226, 0, 1.286])
    assert len(points.get_offsets()) == len(parts(below, "points")[0].get_offsets()) == 16
    assert band.get_paths()
    assert caption(figure).splitlines() == [
        "h = −(4.899 ± 0.049) t² + (7.476 ± 0.076) t + (1.231 ± 0.024)",
        "χ² = 9.03 on 13 d.f., 16 rows; ± is one standard error; 95% confidence band",
    ]


def test_log_axes_are_in_the_columns_own_units():
    figure = drawn("plants.csv", "log(height) ~ log(dose) + bed")
    above, _ = figure.axes
    assert (above.get_xscale(), above.get_yscale(), above.get_ylabel()) == ("log", "log", "height")
    assert parts(above, "points")[0].get_offsets()[0].tolist() == pytest.approx([0.5, 11.3])
    assert len({line.get_color() for line in parts(above, "fit")}) == 2
    assert legend(figure) == ["bed=north", "bed=south"]


@pytest.mark.parametrize("term", ["I(1/{T (K)})", "I(1000/({T (K)} + 0))", "I({T (K)}^-1)"])
def test_arrhenius_is_a_straight_line_with_no_braces(term):
    rows = [(kelvin, f"{1e9 * math.exp(noise(kelvin) / 9 - 6000 / kelvin):.4g}") for kelvin in range(280, 400, 20)]
    figure = drawn(table("T (K),k (1/M/s)", rows), f"log({{k (1/M/s)}}) ~ {term}")
    above, below = figure.axes
    x, y = parts(above, "fit")[0].get_data()
    assert x.max() / x.min() == pytest.approx(380 / 280)
    assert np.corrcoef(x, np.log(y))[0, 1] == pytest.approx(-1, abs=1e-12)
    assert above.get_ylabel() == "k (1/M/s)" and "T (K)" in below.get_xlabel()
    assert not re.search(r"[{}]|I\(", caption(figure) + below.get_xlabel() + below.get_ylabel())


def test_a_reciprocal_of_both_signs_is_drawn_along_its_column():
    _, below = drawn("x,y\n-2,1\n-1,0\n1,4\n2,3.1\n", "y ~ I(1/x)").axes
    assert below.get_xlabel() == "x"


def test_braces_in_a_columns_own_name_stay():
    above, below = drawn("a{1},b{2}\n1,2\n2,3\n3,5\n").axes
    assert (below.get_xlabel(), above.get_ylabel()) == ("a{1}", "b{2}")


@pytest.mark.parametrize("formula", ["y ~ log(dose)", "y ~ dose"])
def test_doses_are_their_own_ticks(formula):
    _, below = drawn(table("dose,y", [(dose, dose + i) for dose in (0.5, 1, 2) for i in range(3)]), formula).axes
    assert ticks(below.xaxis) == ["0.5", "1", "2"]


@pytest.mark.parametrize(
    ("doses", "expected"),
    [
        ((0.5, 1.1, 2), ["0.5", "1", "2"]),
        ((95, 110, 310), ["100", "150", "200", "300"]),
        ((1e-9, 3e-8, 1e-6), ["10⁻⁹", "10⁻⁸", "10⁻⁷", "10⁻⁶"]),
    ],
)
def test_a_log_axis_has_round_ticks(doses, expected):
    _, below = drawn(table("dose,y", zip(doses, (1, 2, 4))), "y ~ log(dose)").axes
    assert ticks(below.xaxis) == expected


def test_a_test_on_the_column_breaks_the_one_curve():
    figure = drawn(table("x,y", [(x, x / 9 + 3 * (x >= 10) + noise(x)) for x in range(20)]), "y ~ x + I(x >= 10)")
    [line] = parts(figure.axes[0], "fit")
    [gap] = np.isnan(line.get_ydata()).nonzero()[0]
    assert line.get_xdata()[gap - 1] < 10 <= line.get_xdata()[gap + 1] and not legend(figure)


def test_a_row_of_weight_0_is_not_drawn():
    figure = drawn("x,y,w\n1,1,1\n2,3,2\n3,4,1\n9,99,0\n", weights="w")
    assert parts(figure.axes[0], "points")[0].get_offsets()[:, 0].tolist() == [1, 2, 3]


def test_groups_are_in_the_order_of_the_output():
    figure = drawn(table("k,x,y", [(k, x, k * x + noise(x)) for k in (10, 9) for x in range(4)]), group_by="k")
    assert [label.partition(":  y = (")[0] for label in legend(figure)] == ["9", "10"]


# Seasons and forecasts


def test_a_seasonal_model_is_one_curve_with_its_forecast(regress):
    figure = drawn(months(2024, 36), SEASONAL, at="2027-06-01", interval="prediction")
    above, _ = figure.axes
    [fit], [beyond], [mark] = (parts(above, label) for label in ("fit", "extrapolation", "predicted"))
    assert len(fit.get_xdata()) == 36
    assert [(EPOCH + timedelta(day)).isoformat()[5:] for day in beyond.get_xdata()] == [
        f"{month:02}-01" for month in (12, 1, 2, 3, 4, 5, 6)
    ]
    [[fitted, _, upper]] = printed(
        regress, months(2024, 36), SEASONAL, "--at", "2027-06-01", "--interval", "prediction"
    )
    assert mark.get_ydata() == pytest.approx([fitted]) and beyond.get_ydata()[-1] == pytest.approx(fitted)
    assert parts(above, "band")[1].get_paths()[0].vertices[:, 1].max() >= upper - 1e-9
    assert legend(figure) == ["predicted"] and "95% prediction band" in caption(figure)


def test_what_predict_forecasts_is_drawn(regress):
    Path("next.csv").write_text(months(2027, 5))
    [mark] = parts(drawn(months(2024, 36), SEASONAL, predict="next.csv").axes[0], "predicted")
    lines = regress(months(2024, 36), SEASONAL, "--predict", "next.csv").out.splitlines()[1:]
    assert mark.get_ydata() == pytest.approx([float(line.split(",")[-1]) for line in lines])


def test_each_forecast_has_the_colour_of_its_level_and_an_unseen_one_is_not_drawn(tmp_path):
    (tmp_path / "new.csv").write_text("dose,bed\n30,south\n50,west\n")
    above, _ = drawn("plants.csv", "height ~ dose + bed", predict=str(tmp_path / "new.csv")).axes
    [mark] = parts(above, "predicted")
    assert mark.get_xdata().tolist() == [30] and mark.get_color() == parts(above, "fit")[1].get_color()


def test_a_point_is_drawn_for_every_group_though_its_date_has_a_key():
    above, _ = drawn(months(2024, 24), "sales ~ days(day)", group_by="year(day)", at="2026-03-01").axes
    assert len(parts(above, "predicted")) == 2


def test_a_long_range_is_drawn_to_its_end():
    [mark] = parts(drawn(DATA, at="0:20001:1").axes[0], "predicted")
    assert mark.get_xdata()[[0, -1]].tolist() == [0, 20001] and len(mark.get_xdata()) <= 4001


def test_the_range_takes_in_a_root():
    above, _ = drawn("disk.csv", x="days(day)", solve="100", interval="confidence").axes
    [root], [bounds] = parts(above, "solved for"), parts(above, "bounds")
    lower, upper = bounds.get_segments()[0][:, 0]
    assert root.get_ydata().tolist() == [100] and lower < root.get_xdata()[0] < upper < above.get_xlim()[1]
    assert parts(above, "extrapolation")[0].get_ydata()[-1] == pytest.approx(100)


@pytest.mark.parametrize("option", ["--predict", "--solve"])
def test_a_second_table_from_a_pipe_is_both_drawn_and_printed(option, tmp_path):
    (tmp_path / "fitted.csv").write_text(DATA)
    rows = table("x,y", [(i, i + 1) for i in range(3000)]) if option == "--predict" else "y\n3\n4\n"
    plain = process(rows, tmp_path / "fitted.csv", option, "-")
    assert plain.out.count("\n") == rows.count("\n")
    assert process(rows, tmp_path / "fitted.csv", option, "-", "--plot", tmp_path / "a.svg") == plain
    assert re.search(">(predicted|solved for)<", (tmp_path / "a.svg").read_text())


@pytest.mark.parametrize("options", [{"residuals": True}, {"stats": "rmse"}])
def test_held_out_rows_are_drawn_beside_their_forecasts(options, tmp_path):
    (tmp_path / "test.csv").write_text("x,y\n3,7\n4,12\n")
    above, _ = drawn(DATA, predict=str(tmp_path / "test.csv"), **options).axes
    assert parts(above, "predicted")[0].get_xydata().tolist() == [[3, 8], [4, 10.5]]
    assert parts(above, "observed, not fitted")[0].get_xydata().tolist() == [[3, 7], [4, 12]]


def test_scores_of_a_pipe_cannot_be_drawn(tmp_path):
    (tmp_path / "fitted.csv").write_text(DATA)
    arguments = [tmp_path / "fitted.csv", "--predict", "-", "--stats", "n", "--plot", tmp_path / "a.png"]
    process(DATA, *arguments).refuses("not a pipe", status=2)


@pytest.mark.parametrize("model", [["height ~ log(dose)", "-g", "bed"], ["height ~ log(dose) * bed"]])
def test_each_unknown_is_marked_on_its_own_curve(regress, model):
    Path("unknowns.csv").write_text("bed,height\nnorth,25\nsouth,50\n")
    options = {"group_by": "bed"} if "-g" in model else {}
    above, _ = drawn("plants.csv", model[0], solve="unknowns.csv", interval="prediction", **options).axes
    data = (ROOT / "testdata" / "plants.csv").read_text()
    _, *lines = regress(data, *model, "--solve", "unknowns.csv", "--interval", "prediction").out.splitlines()
    for line, mark, bounds in zip(lines, parts(above, "solved for"), parts(above, "bounds"), strict=True):
        height, *doses = map(float, line.split(",")[1:])
        assert [*mark.get_xdata(), *bounds.get_segments()[0][:, 0]] == pytest.approx(doses)
        assert mark.get_ydata().tolist() == [height]


def test_a_root_at_a_held_level_and_in_own_units():
    above, _ = drawn("plants.csv", "log(height) ~ dose + bed", solve="30", at="bed=south", own_units=True).axes
    [mark] = parts(above, "solved for")
    assert mark.get_ydata() == pytest.approx([30]) and mark.get_color() == parts(above, "fit")[1].get_color()


def test_a_curve_is_not_continued_across_a_pole():
    above, _ = drawn("x,y\n1,1\n2,3\n3,4\n4,4\n", "y ~ I(1/x)", at=["-3", "100"]).axes
    [beyond] = parts(above, "extrapolation")
    assert beyond.get_xdata()[[0, -1]] == pytest.approx([1 / 4, 1 / 100])


# Captions


@pytest.mark.parametrize("model", ["{}", "{} * bed", "0 + bed + {}:bed", "{} + z"])
def test_a_date_fit_is_written_about_its_first_day(model):
    rows = [(date(2024, 3, 1) + timedelta(i), i, "ab"[i % 2], i % 5, 50 + 0.7 * i + noise(i)) for i in range(90)]
    data = table("day,t0,bed,z,y", rows)
    by_date, by_count = (caption(drawn(data, "y ~ " + model.format(term))) for term in ("days(day)", "t0"))
    assert by_date.partition("R²")[0].split() == by_count.partition("R²")[0].replace("t0", "t").split()
    assert re.search(r"\(0\.\d{4} ± 0\.00\d\d\) t ", by_date) and "t is in days from 2024-03-01" in by_date


@pytest.mark.parametrize("robust", [[], [True]])
def test_a_polynomial_in_years_is_written_about_a_round_one(robust):
    data = table("year,since,y", [(1990 + i, i, i * i / 7 - i + noise(i)) for i in range(3, 30)])
    by_year, by_count = (caption(drawn(data, x=x, y="y", poly="2", robust=robust)) for x in ("year", "since"))
    assert by_year.split() == by_count.replace("since", "(year − 1990)").split()


def test_an_equation_keeps_the_digits_that_its_curve_needs():
    data = table("x,y", [(10**6 + i, i + noise(i)) for i in range(30)])
    slope, constant = re.findall(r"\(([\d.]+)", caption(drawn(data, "y ~ sqrt(x)")))
    assert float(slope) * math.sqrt(10**6 + 15) - float(constant) == pytest.approx(15, abs=0.3)


def test_an_equation_that_does_not_fit_is_dropped():
    name = "a rather long name for one column of a table"
    text = caption(drawn(table(f"{name},y", [(i, noise(i)) for i in range(20)]), poly="4"))
    assert text.startswith("y on 4 terms\n") and "…" not in text and "±" not in text


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ("x,y\n1,2\n2,5\n", {}),
        ("x,y\n1,2\n2,5\n3,8\n", {}),
        (table("k,x,y", [(k, x, k + x + noise(x)) for k in range(11) for x in range(4)]), {"group_by": "k"}),
        ("plants.csv", {"x": "dose,light"}),
        ("x,y\n1,1\n2,100\n3,2\n", {"x": "x", "y": "log(y)", "level": "0.9999"}),
    ],
)
def test_no_band_is_claimed_that_is_not_drawn(data, options):
    figure = drawn(data, interval="confidence", **options)
    assert not any(parts(axes, "band") for axes in figure.axes) and "band" not in caption(figure)


@pytest.mark.parametrize(("weights", "kind"), [("1/dose^2", "prediction"), ("light", "confidence")])
def test_a_prediction_band_needs_a_weight_along_the_curve(weights, kind):
    figure = drawn("plants.csv", "height ~ dose", weights=weights, interval="prediction")
    assert parts(figure.axes[0], "band") and f"95% {kind} band" in caption(figure)


# Coefficients


def test_an_event_study(regress):
    formula = "y ~ factor(since, '-1') | firm + year"
    figure = drawn(PANEL, formula, cluster="firm", xlabel="Years since", ylabel="Effect")
    events, above, below = figure.axes
    terms = json.loads(regress(PANEL, formula, "--cluster", "firm", "--json").out)["terms"]
    x, y = parts(events, "estimates")[0].get_data()
    assert x.tolist() == [-3, -2, -1, 0, 1, 2]
    assert np.delete(y, 2) == pytest.approx([term["estimate"] for term in terms])
    bounds = [segment[:, 1] for segment in parts(events, "intervals")[0].get_segments() if len(segment)]
    assert np.array(bounds) == pytest.approx(np.array([[term["ci_low"], term["ci_high"]] for term in terms]))
    assert parts(events, "baseline")[0].get_xydata().tolist() == [[-1, 0]]
    assert (events.get_xlabel(), events.get_ylabel()) == ("Years since", "Effect")
    assert (above.get_ylabel(), below.get_xlabel()) == ("observed y", "fitted y")
    assert "95% confidence intervals" in caption(figure) and "clustered by firm" in caption(figure)


def test_terms_of_different_units_have_their_own_scales_and_one_zero():
    *panels, _, _ = drawn("firms.csv", "sales ~ staff + price + region").axes
    assert [ticks(axes.yaxis)[-1] for axes in panels] == ["staff", "price", "region=west"]
    assert len({axes.get_xlim() for axes in panels}) == 3
    assert np.ptp([axes.transData.transform((0, 0))[0] for axes in panels]) < 1e-6


def test_many_levels_are_coefficients_and_not_curves():
    _, firms, above, _ = drawn(PANEL, "y ~ year + firm").axes
    assert len(ticks(firms.yaxis)) == 12 and not parts(above, "fit")


def test_a_window_has_a_panel_for_each_coefficient():
    figure = drawn("disk.csv", x="days(day)", window="7", title="Growth", xlabel="reading")
    assert [axes.get_ylabel() for axes in figure.axes] == ["days(day)", "intercept"]
    assert (figure.get_suptitle(), figure.axes[-1].get_xlabel()) == ("Growth", "reading")


# The figure, and its file


def test_a_figure_can_be_finished_and_saved_by_hand():
    settings = dict(matplotlib.rcParams.copy())
    data = table("$k$,$x$,z,$y$", [(f"${i % 3}$".replace("$", "_$", 1), i, i % 5, noise(i)) for i in range(20)])
    figure = picture.figure_of(outcome(data, x="1,2,3", title="$1 or $2").picture)
    figure.axes[-1].set_ylabel(r"$\approx$")
    figure.set_size_inches(12, 7)
    svg = io.StringIO()
    figure.savefig(svg, format="svg")
    for text in ("$1 or $2", "$x$", "$k$=_$1$", "observed $y$"):
        assert f">{text}<" in svg.getvalue()
    assert ">≈</tspan>" in html.unescape(svg.getvalue())
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert dict(matplotlib.rcParams.copy()) == settings


def test_a_picture_needs_no_file_and_no_other_report():
    options = Options(["y ~ x"], {})
    fits = pipeline.run([io.StringIO(DATA)], KeptFits(options)).output
    again = open_table([io.StringIO(DATA)], options.hints())
    above, _ = picture.figure_of(picture_of(options, again, fits.model, fits)).axes
    assert parts(above, "fit")[0].get_ydata()[[0, -1]].tolist() == [0.5, 5.5]


def test_the_axes_can_be_labelled(regress):
    above, below = drawn(DATA, xlabel="Dose ($)", ylabel="").axes
    assert (below.get_xlabel(), above.get_ylabel()) == ("Dose ($)", "")
    assert regress(DATA, "--plot", "a.svg", "--ylabel", "Height (cm)").status == 0
    assert ">Height (cm)<" in Path("a.svg").read_text()


def test_long_labels_stay_on_the_figure_and_apart():
    name = "Absorbance at 540 nm after thirty minutes of incubation at room temperature (AU)"
    figure = drawn(table(f"x,{name}", [(i, 2 + i + noise(i)) for i in range(9)]), f"log({{{name}}}) ~ x")
    upper, lower = (axes.yaxis.label.get_window_extent() for axes in figure.axes)
    assert figure.axes[0].get_ylabel().split() == name.split()
    assert 0 < lower.y0 < lower.y1 < upper.y0 < upper.y1 < figure.subfigs[0].texts[0].get_window_extent().y0


def test_each_format_and_its_text_stays_text(regress):
    data = "$k$,$\\x$,y\n" + "".join(f"_{i % 2},{i},{i * i % 11}\n" for i in range(20))
    for name, start in [("a.png", b"\x89PNG"), ("a.PDF", b"%PDF"), ("a.svg", b"<?xml")]:
        assert regress(data, "-g", 1, "--plot", name) == regress(data, "-g", 1)
        assert Path(name).read_bytes().startswith(start)
    assert ">$\\x$<" in Path("a.svg").read_text() and ">_1:" in Path("a.svg").read_text()
    assert b"/FontFile2" in Path("a.PDF").read_bytes() and b"/Type3" not in Path("a.PDF").read_bytes()
    regress(data, "--plot", "nowhere/a.png").refuses("nowhere/a.png")


@pytest.mark.parametrize("data", ["1,1\n2,3\n3e350,4\n", "1,1e308\n2,-1e308\n3,4\n"])
def test_values_that_no_axis_can_hold(regress, data):
    regress(data, "--plot", "a.png").refuses("double's range")


def test_another_fault_is_not_blamed_on_the_values(monkeypatch):
    def fail(*_, **__):
        raise ValueError("something else")

    monkeypatch.setattr("matplotlib.figure.Figure.savefig", fail)
    with pytest.raises(ValueError, match="something else"):
        picture.render(outcome(DATA).picture)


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


def test_a_large_plot_is_a_repeatable_sample(tmp_path):
    data = "".join(f"{i},{i * i % 1013}\n" for i in range(200_000))
    for jobs in (1, 2):
        assert process(data, "--plot", tmp_path / f"{jobs}.svg", "-j", jobs).status == 0
    picture = (tmp_path / "1.svg").read_text()
    assert picture == (tmp_path / "2.svg").read_text() and 7000 < picture.count("<use") < 9000


def test_the_sample_is_the_same_with_either_reader(reading):
    data = table("x,k,y", [(i, "ab"[i % 2], "NA" if i % 97 == 0 else i * i % 1013) for i in range(9000)])
    samples = []
    for fast in (False, True):
        reading(fast=fast, chunk=1 << 14)
        series = outcome(data, "y ~ x + k").picture.content.series
        samples.append([one.points.x.tolist() for one in series])
    assert samples[0] == samples[1] and sum(map(len, samples[0])) == 4000


def test_a_plot_without_matplotlib_says_so_before_reading(regress, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    regress("", "--plot", "a.png", "absent").refuses("[plot]", status=2)


def test_a_far_root_of_a_curve_does_not_squash_the_rows(regress):
    data = "x,y\n" + "".join(f"{x},{x - x * x / 1000}\n" for x in range(1, 9))
    assert regress(data, "-p", 2, "--solve", 5, "--plot", "p.svg").out.count("\n") == 2
    figure = drawn(data, poly="2", solve="5")
    assert figure.axes[0].get_xlim()[1] < 10
