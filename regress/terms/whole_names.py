"""Columns whose names look like pieces of a formula: `Time (s)`, `J-D`, `Mother's age`, `2019`."""

import re
from collections.abc import Callable

from regress.core.errors import UsageError, quoted
from regress.core.schema import Schema
from regress.core.text import folded
from regress.terms.tokens import NAME, TOKEN, nesting

_BEFORE_A_TERM = ("+", "-", "*", ":", "(", "|")
_END_OF_A_TERM = r"(?<=\S)(?=\s*(?:$|[-+*:)|^/]))"


class WholeNames:
    """Puts braces around each such name that stands where a term does, so that the formula's parser sees one word.

    `is_formula` says whether a text can be read as the right side of a formula, and so whether a name is ambiguous.
    """

    def __init__(self, schema: Schema, is_formula: Callable[[str], bool]) -> None:
        self._schema = schema
        self._is_formula = is_formula
        names = (name for row in (schema.names, *schema.aliases) for name in row)
        self._names = {folded(name) for name in names if self._needs_braces(name.strip())}
        self._longest = max(map(len, self._names), default=0)

    def braced(self, formula: str) -> str:
        """Return the formula with braces added: `{Temp (C)} ~ {J-D} + x` for `Temp (C) ~ J-D + x`."""
        if not self._names:
            return formula
        for tilde in re.finditer("~", formula):
            response = formula[: tilde.start()]
            if folded(response) in self._names:
                return f"{self._spelled(response)} ~{self._right_side(formula[tilde.end() :])}"
        for token in re.finditer(TOKEN, formula):
            if token[0] == "~":
                return formula[: token.end()] + self._right_side(formula[token.end() :])
        return formula

    def _needs_braces(self, name: str) -> bool:
        """A dot, 0 and 1 keep their meaning in a formula, and a number that could be a position stays in doubt."""
        if re.fullmatch("[0-9]{1,9}", name):
            return int(name) > self._schema.width
        return name not in ("", ".") and not re.fullmatch(NAME, name)

    def _right_side(self, text: str, may_be_one_name: bool = True) -> str:
        """Names may hold quotes and lone parentheses, so the text is cut into tokens only where no name starts."""
        pieces = []
        done = 0  # characters
        previous = "("
        call_depth = 0  # Inside a function is an expression, where names need their braces.
        starts_term = True
        while token := re.compile(TOKEN).search(text, done):
            end = self._end_of_name(text, token.start(), may_be_one_name) if starts_term else None
            if end is None:
                pieces.append(text[done : token.end()])
                done = token.end()
                if call_depth or (token[0] == "(" and not starts_term):
                    call_depth += nesting(token[0])
                starts_term = token[0] in _BEFORE_A_TERM and not call_depth and previous not in ("^", "**")
            else:
                self._refuse_other_reading(text, token.start(), end)
                pieces += [text[done : token.start()], self._spelled(text[token.start() : end])]
                done = end
                starts_term = False
            previous = token[0]
        return "".join(pieces) + text[done:]

    def _end_of_name(self, text: str, start: int, may_be_whole_text: bool = True) -> int | None:
        """Return the end of the longest name that starts here, and ends where a term can."""
        longest = None
        for boundary in re.compile(_END_OF_A_TERM).finditer(text, start + 1):
            candidate = folded(text[start : boundary.start()])
            if len(candidate) > self._longest:
                break
            if candidate in self._names and (may_be_whole_text or candidate != folded(text)):
                longest = boundary.start()
        return longest

    def _refuse_other_reading(self, text: str, start: int, end: int) -> None:
        """With the columns a, b and `a-b`, or with `a-b` and `b-c` in a-b-c, only the user knows what is meant."""
        name = text[start:end]
        for inner in re.compile(r"[-+*:(|]\s*").finditer(text, start, end):
            other_end = self._end_of_name(text, inner.end())
            if other_end is not None and other_end > end:
                names = f"{quoted(name)} and {quoted(text[inner.end() : other_end])}"
                raise UsageError(f"the names {names} overlap; put the one that is meant in braces")
        in_pieces = self._right_side(name, may_be_one_name=False)
        if self._is_formula(in_pieces):
            other = re.sub(TOKEN, self._in_braces, in_pieces)
            remedies = f"write {self._spelled(name)} for that column, or {other} for the others"
            raise UsageError(f"{quoted(name)} is a column's name, and also a formula of other columns; {remedies}")

    def _in_braces(self, token: re.Match[str]) -> str:
        is_function = token.string[token.end() :].lstrip().startswith("(")
        is_column = re.fullmatch(NAME, token[0]) and not is_function and self._schema.find(token[0]) is not None
        return f"{{{token[0]}}}" if is_column else token[0]

    def _spelled(self, name: str) -> str:
        column = self._schema.find(name)
        assert column is not None
        if "{" in self._schema.name(column):
            return f"c{column + 1}"
        return self._schema.spelled(column)
