"""The words of a chart: its equation if that fits, and what each thing that is drawn means."""

from fractions import Fraction
from typing import NamedTuple

from regress.core.errors import escaped
from regress.reports.plot.names import raised
from regress.reports.plot.shapes import MOST_CURVES, Caption, Chart, Equation, Quality, Summand
from regress.statistics import Value
from regress.writer.figures.sheet import CAPTION_SIZE, SMALL_SIZE, shortened, width_of, wrapped
from regress.writer.style import Style

_MOST_EQUATION_LINES = 2
_INDENT = "      "
_LONGEST_LABEL = 60
_LEGEND_KEY_WIDTH = 30  # points
_PLAIN_PLACES = range(-6, 5)  # A number whose last digit is in another place has a power of ten.
_MOST_NINES = 12


class Label(NamedTuple):
    """Of a series, in the legend."""

    text: str
    equation: Equation | None = None  # if the text holds one


def series_labels(chart: Chart, room: float) -> list[Label]:
    """Return a label for each series that has a colour. Groups have their equations there, if all of those fit."""
    if not chart.has_colours:
        return []
    brief, full = [], []
    for series in chart.series:
        name = shortened(series.label, _LONGEST_LABEL)
        quality = _quality(series.quality) if series.quality else ""
        brief.append(Label(f"{name}:  {quality}" if quality else name))
        if series.equation:
            parts = [" ".join(_pieces(series.equation)), quality]
            full.append(Label(f"{name}:  {',  '.join(filter(None, parts))}", series.equation))
    all_fit = all(width_of(label.text, SMALL_SIZE) <= room - _LEGEND_KEY_WIDTH for label in full)
    return full if len(full) == len(brief) and all_fit else brief


def caption_lines(chart: Chart, labels: list[Label], room: float) -> list[str]:
    """Return the equation, or else the model in words, and then the details."""
    caption = chart.caption
    equations = [label.equation for label in labels if label.equation]
    most_lines = 1 if chart.coefficients else _MOST_EQUATION_LINES  # A long one would only repeat the coefficients.
    heading = _equation_lines(caption.equation, room, most_lines) if caption.equation else None
    if heading and caption.equation:
        equations.append(caption.equation)
    intervals = _of_intervals(chart)
    phrases = [", ".join(_size_and_quality(caption)), *_of_series(chart), *_of_equations(equations), *intervals]
    if caption.errors and (intervals or any(map(_has_errors, equations))):
        phrases.append(f"errors: {escaped(caption.errors)}")
    return [*(heading or [_in_words(caption, room)]), *wrapped(phrases, "; ", room, CAPTION_SIZE)]


def _in_words(caption: Caption, room: float) -> str:
    """Such as `sales on ads, price, with effects of firm`. Terms too long to list are counted."""
    ending = ""
    if caption.effects:
        ending += f", with effects of {', '.join(caption.effects)}"
    if caption.keys:
        ending += f", by {', '.join(caption.keys)}"
    by_count = f"{caption.response} on {_counted(len(caption.terms), 'term')}"
    by_name = f"{caption.response} on {', '.join(caption.terms) or 'a constant'}"
    texts = map(escaped, [by_name + ending, by_count + ending])
    return next((text for text in texts if width_of(text, CAPTION_SIZE) <= room), shortened(by_count, _LONGEST_LABEL))


def _size_and_quality(caption: Caption) -> list[str]:
    phrases = [_quality(caption.quality) if caption.quality else _counted(caption.groups, "group")]
    phrases.append(_counted(caption.rows, "row"))
    if caption.rows_drawn != caption.rows:
        phrases.append(f"{caption.rows_drawn:,} drawn")
    return [*filter(None, phrases)]


def _of_series(chart: Chart) -> list[str]:
    if not chart.coefficients:
        return [f"the first {MOST_CURVES} curves"] if len(chart.series) > MOST_CURVES else []
    phrases = [] if chart.has_colours else ["each coefficient has a dot for each group"]
    if any(panel.baseline is not None for panel in chart.coefficients.panels):
        phrases.append("○ is the baseline")
    return phrases


def _of_equations(equations: list[Equation]) -> list[str]:
    phrases = list(dict.fromkeys(equation.definition for equation in equations if equation.definition))
    if any(map(_has_errors, equations)):
        phrases.append("± is one standard error")
    return phrases


def _has_errors(equation: Equation) -> bool:
    return any(summand.error for summand in equation.summands)


def _of_intervals(chart: Chart) -> list[str]:
    """Say what the bands and bars are, but only those that are drawn."""
    phrases = []
    curves = [curve for series in chart.series for curve in series.curves]
    if chart.coefficients and chart.coefficients.level:
        phrases.append(f"coefficients with {_percent(chart.coefficients.level)} confidence intervals")
    if chart.interval:
        kind = f"{_percent(chart.interval.level)} {'prediction' if chart.interval.of_new_row else 'confidence'}"
        if any(curve.band for curve in curves):
            phrases.append(f"{kind} band")
        elif any(series.points.intervals for series in chart.series):
            phrases.append(f"{kind} intervals of the rows in grey")
    return phrases


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def _percent(level: Fraction) -> str:
    return f"{float(100 * level):.10g}%"


def _quality(quality: Quality) -> str:
    if quality.chi2 is not None:
        return f"χ² = {Style(digits=4).number(quality.chi2)} on {quality.df:,} d.f."
    if quality.r2 is None:
        return ""
    within = "" if quality.within_r2 is None else f" ({_share(quality.within_r2)} within)"
    return f"R² = {_share(quality.r2)}{within}"


def _share(value: Value) -> str:
    """Return four digits, or as many as keep an imperfect fit from showing as 1.

    >>> _share(Fraction(2, 3)), _share(Fraction(999987, 10**6)), _share(1)
    ('0.6667', '0.99999', '1')
    """
    texts = (Style(digits=digits).number(value) for digits in range(4, _MOST_NINES))
    return next((text for text in texts if text != "1"), "1")


def _equation_lines(equation: Equation, room: float, most_lines: int) -> list[str] | None:
    """Return None if it does not fit, as a part of an equation would be a false one."""
    first, *others = wrapped(_pieces(equation), " ", room - width_of(_INDENT, CAPTION_SIZE), CAPTION_SIZE)
    lines = [first, *(_INDENT + line for line in others)]
    fits = len(lines) <= most_lines and all(width_of(line, CAPTION_SIZE) <= room for line in lines)
    return lines if fits else None


def _pieces(equation: Equation) -> list[str]:
    """Return the parts between which a line may break: `y = −(2.0 ± 0.1) x`, then `+ (3.0 ± 0.2)`."""
    pieces: list[str] = []
    for summand in equation.summands:
        is_negative = summand.coefficient < 0
        if pieces:
            lead = "− " if is_negative else "+ "
        else:
            lead = f"{escaped(equation.response)} = {'−' if is_negative else ''}"
        pieces.append(lead + _size(summand) + _factor(escaped(summand.factor)))
    if equation.has_effects:
        pieces.append("+ effects")
    return pieces


def _factor(name: str) -> str:
    """Return the term as it follows its coefficient."""
    if not name:
        return ""
    return f" {name}" if name[0].isalpha() or name[0] in "([" else f" × {name}"


def _size(summand: Summand) -> str:
    """Return a coefficient without its sign, and its error.

    >>> _size(Summand(Fraction(-70001, 10**5), 0.00131, -4, "")), _size(Summand(Fraction(52, 10**10), 4e-10, -11, ""))
    ('(0.7000 ± 0.0013)', '(5.20 ± 0.40)×10⁻⁹')
    """
    unit = Fraction(10) ** summand.last_place
    size = round(abs(summand.coefficient) / unit)
    error = round(Fraction(summand.error or 0) / unit)
    exponent = 0
    if summand.last_place not in _PLAIN_PLACES:
        first_place = summand.last_place + len(str(max(size, error))) - 1
        exponent = 0 if -3 <= first_place <= 3 else first_place
    power = f"×10{raised(exponent)}" if exponent else ""
    places = exponent - summand.last_place
    if error:
        return f"({_decimal(size, places)} ± {_decimal(error, places)}){power}"
    text = _decimal(size, places)
    return (text.rstrip("0").removesuffix(".") if places > 0 else text) + power


def _decimal(digits: int, places: int) -> str:
    """Return a whole number with so many of its digits behind the point.

    >>> _decimal(13, 4), _decimal(13, -2)
    ('0.0013', '1300')
    """
    if places <= 0:
        return str(digits * 10**-places)
    text = str(digits).zfill(places + 1)
    return f"{text[:-places]}.{text[-places:]}"
