"""A fit in a line or two, for a picture."""

import math
from fractions import Fraction

from regress.core.errors import escaped
from regress.statistics import Value, log
from regress.statistics.linear_fit import LinearFit
from regress.statistics.rounding import enough_digits
from regress.writer.style import Style

_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def equation(fit: LinearFit, width: int, most_lines: int) -> str:
    design, least = fit.design, enough_digits(fit, 2)
    lines = [f"{escaped(design.model.response.name)} ="]
    terms = [each for each in zip(fit.coefficients, fit.se, design.names, design.printed) if each[0] is not None]
    parts = []
    for value, error, name, place in terms:
        assert value is not None
        factor = _factor(name) if place else ""
        parts.append(
            f" + ({_measured(value, error, least)}){factor}"
            if error
            else f" + {Style(digits=max(least, 4)).number(value)}{factor}"
        )
    for i, part in enumerate(parts + [" + effects"] * bool(fit.effects)):
        part = (
            part.replace("+ (-", "− (").replace("+ -", "− ")
            if i
            else part[2:].replace("-", "−", part[3:5].count("-") > 0)
        )
        if len(lines[-1] + part) > width:
            if len(lines) == most_lines:
                return "\n".join(lines) + " …"
            lines.append("   ")
        lines[-1] += part
    return "\n".join(lines)


def _measured(value: Fraction, error: Value, least: int) -> str:
    """The error to two digits and the value to the same place, or to as many as keep the equation true."""
    assert error
    size, doubt = (math.floor(log(Fraction(each or error)) / math.log(10)) for each in (value, error))
    digits = min(100, max(least, size - doubt + 2))
    if not (-5 < doubt < 7 and -5 < size < 9 and digits < 14):
        return f"{Style(digits=digits).number(value)} ± {Style(digits=2).number(error)}"
    places = digits - 1 - size if digits > max(2, size - doubt + 2) else 1 - doubt
    return f"{round(float(value), places):.{max(0, places)}f} ± {round(float(error), 1 - doubt):.{max(0, 1 - doubt)}f}"


def _factor(name: str) -> str:
    """The term as it follows its coefficient."""
    name, (base, _, exponent) = escaped(name), escaped(name).rpartition("^")
    if base and exponent.isdecimal():
        name = base + exponent.translate(_RAISED)
    return f" [{name}]" if "=" in name else f" {name}" if name[0].isalpha() or name[0] == "(" else f" × {name}"


def quality(fit: LinearFit) -> str:
    show = Style(digits=4).number
    return f"χ² = {show(fit.rss)} on {fit.df} d.f." if fit.has_known_errors else f"R² = {show(fit.r2)}"
