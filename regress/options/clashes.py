"""The options that cannot be combined, whatever the report. Each report says what else it rules out."""

from collections.abc import Iterable, Set

from regress.core.errors import UsageError

FORMULA = "a formula"
SANDWICH = frozenset({"--robust", "--cluster", "--hac"})  # the errors that need each row's residual

_READING = {"--delimiter", "--header", "--no-header", "--decimal", "--na"}
_MODEL = {FORMULA, "-y", "-x", "--poly", "--no-intercept", "--weights", "--sigma", "--group-by", "--absorb", "--where"}
_CLASSICAL = {"--sigma", "--anova", "--merge"}
_EXCLUDES = {
    FORMULA: {"-y", "-x", "--no-intercept", "--absorb"},
    "--no-header": {"--header"},
    "--sigma": {"--weights"},
    "--absorb": {"--no-intercept"},
    "--robust": _CLASSICAL,
    "--cluster": {*_CLASSICAL, "--robust"},
    "--hac": {*_CLASSICAL, "--robust", "--cluster"},
    "--merge": {*_MODEL, "--lines", "--plot"},
}


class Clash(UsageError):
    """Two options, or an option and a kind of model, that cannot be combined."""

    pair: tuple[str, ...] = ()


def refuse_pairs(option: str, others: Iterable[str], given: Set[str]) -> None:
    """Raise Clash if any of the others is given."""
    if clashing := given & set(others):
        error = Clash(f"{option} cannot be combined with {min(clashing)}")
        error.pair = option, min(clashing)
        raise error


def refuse_clashes(given: Set[str]) -> None:
    for option, others in _EXCLUDES.items():
        if option in given:
            refuse_pairs(option, others, given)
    if "--merge" in given and not given & {"--predict", "--solve"}:  # with which they are for the other table
        refuse_pairs("--merge", _READING, given)
