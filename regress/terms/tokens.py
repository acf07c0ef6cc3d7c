"""The words and signs of a term or a formula, and how to cut its text at them."""

import re

from regress.core import limits

_STRING = r"'(?:[^']|'')*+'|\"(?:[^\"]|\"\")*+\""
_QUOTED_NAME = r"\{[^{}]*\}|`[^`]*`"
_NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?%?"
NAME = r"[^\W\d][\w.]*"
_SIGN = r"\*\*|[<>=!]=|&&|\|\||\S"
TOKEN = "|".join([_QUOTED_NAME, _STRING, _NUMBER, NAME, _SIGN])

COMPARISON_SIGNS = ("<", "<=", ">", ">=", "==", "!=")
_TEST_SIGNS = (*COMPARISON_SIGNS, "&", "&&", "|", "||", "!")
_BEFORE_AN_OPERAND = ("+", "-", "*", "/", "^", "**", "(", ",", *COMPARISON_SIGNS)


def outside_brackets(text: str, signs: str) -> list[int]:
    """Return the places of these signs, where no parenthesis, brace or quote holds them and an operand comes before.

    >>> outside_brackets("-a-log(b-1)", "-")
    [2]
    """
    places = []
    depth = 0
    previous = "("
    for match in re.finditer(TOKEN, text[: 100 * limits.FORMULA_LENGTH]):
        token = match[0]
        depth += nesting(token)
        if len(token) == 1 and token in signs and depth == 0 and previous not in _BEFORE_AN_OPERAND:
            places.append(match.start())
        previous = token
    return places


def holds_test(text: str) -> bool:
    """Whether the sign of a test stands outside all parentheses, which makes the whole text a test."""
    depth = 0
    for token in re.findall(TOKEN, text[: 100 * limits.FORMULA_LENGTH]):
        depth += nesting(token)
        if depth == 0 and token in _TEST_SIGNS:
            return True
    return False


def nesting(token: str) -> int:
    """Return how much deeper in parentheses the text is after this token."""
    return {"(": 1, ")": -1}.get(token, 0)


def parted(text: str, signs: str) -> list[str]:
    """Return the pieces between these signs, where they are outside brackets.

    >>> parted("a, days(b, '%d,%m')", ",")
    ['a', "days(b, '%d,%m')"]
    """
    cuts = outside_brackets(text, signs)
    return [text[start + 1 : end].strip() for start, end in zip([-1, *cuts], [*cuts, len(text)])]


def argument_of(text: str, *functions: str) -> str | None:
    """Return what is between the parentheses, if the whole text is one call of one of these functions.

    >>> argument_of("I(a + b)", "I"), argument_of("I(a) + I(b)", "I")
    ('a + b', None)
    """
    function, _, rest = text.partition("(")
    if function.strip() not in functions or not rest.endswith(")"):
        return None
    depth = 1
    for token in re.findall(TOKEN, rest[:-1]):
        depth += nesting(token)
        if depth == 0:
            return None
    return rest[:-1] if depth == 1 else None


def unquoted(token: str) -> str | None:
    """Return the text that a token in quotes stands for, and None for any other token."""
    if not re.fullmatch(_STRING, token):
        return None
    quote = token[0]
    return token[1:-1].replace(quote + quote, quote)
