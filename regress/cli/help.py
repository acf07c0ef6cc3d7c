"""What --help prints."""

from regress.options import OPTIONS, SECTIONS

_OPENING = """\
Usage: regress [OPTIONS] [FORMULA]... [FILE]...

  regress < data.txt                        fit the last column to the others
  regress 'mpg ~ wt + origin' -s cars.csv   choose a model, and read a summary
  regress -p 2 --at 0:3:0.5 ball.txt        fit a parabola, and evaluate it

Exact least squares. Prints each predictor's coefficient, then the intercept.
A TERM is a column's name or number, a range (2-5) or an expression (log(dose))."""


def help_text() -> str:
    """An option with no explanation of its own shares the next one's line."""
    lines, usages = [_OPENING], []
    for name, option in OPTIONS.items():
        if name in SECTIONS:
            lines.append(f"{SECTIONS[name]}:")
        usages.append(option.usage)
        if option.explanation:
            lines.append(f"  {'  '.join(usages):32}{option.explanation}")
            usages = []
    lines.append(f"  {'  '.join([*usages, '-h, --help', '--version'])}")
    return "\n".join(lines) + "\n"
