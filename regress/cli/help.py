"""What --help prints. The man page has the same examples and the same lines on terms."""

from regress.options import SECTIONS

USAGE = "regress [OPTIONS] [FORMULA]... [FILE]..."
EXAMPLES = {
    "regress < data.txt": "fit the last column to the others",
    "regress 'mpg ~ wt + origin' -s cars.csv": "choose a model, and read a summary",
    "regress -p 2 --at 0:3:0.5 ball.txt": "fit a parabola, and evaluate it",
}
TERMS = {
    "wt  3  2-5  {fixed acidity}": "columns, by name, number or range",
    "log(dose)  t^2  sin(2*pi*t)": "log2 log10 exp sqrt cos tan abs pmin pmax too",
    "days(t)  seconds(t)  month(t)": "of dates; year quarter day weekday hour too",
    "factor(cyl)  factor(arm, 'b')": "a category, with its baseline; text is one too",
    "y ~ a*b + c:d - 1": "a formula, as in R; . is the other columns",
    "y ~ I(a + b) + I(t >= 2008)": "arithmetic, or a test, inside a formula",
    "y ~ x | firm + year": "fixed effects",
}


def help_text() -> str:
    """An option with no explanation of its own shares the next one's line."""
    lines = [f"Usage: {USAGE}", ""]
    lines += [f"  {command:42}{purpose}" for command, purpose in EXAMPLES.items()]
    lines += ["", "Exact least squares. Prints each predictor's coefficient, then the intercept."]
    usages = []
    for title, options in SECTIONS.items():
        lines.append(f"{title}:")
        for option in options:
            usages.append(option.usage)
            if option.explanation:
                lines.append(f"  {'  '.join(usages):32}{option.explanation}")
                usages = []
    lines.append(f"  {'  '.join([*usages, '-h, --help', '--version'])}")
    lines.append("Terms and formulas (man regress has more):")
    lines += [f"  {terms:32}{meaning}" for terms, meaning in TERMS.items()]
    return "\n".join(lines) + "\n"
