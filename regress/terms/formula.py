"""R's formulas. Here `+ - : *` combine sets of terms; what is inside a function or under a power is an expression."""

import re
from collections.abc import Callable, Iterable

from regress.core import limits
from regress.core.errors import UsageError, quoted
from regress.core.schema import LOGICAL, MIXED, NUMBERS, TEXT, Schema
from regress.terms.expression import refuse_long
from regress.terms.model import Factor, Term, column_of, contrasts_of, variables_of
from regress.terms.named import column_term, piece_of, product, terms_in, variable
from regress.terms.parse import TOKEN, parted

Terms = list[frozenset[int]]  # each is its variables, numbered as they first appear


class Formula:
    """`taken` is the columns that other options use, which `.` leaves out."""

    def __init__(self, text: str, schema: Schema, taken: set[int]) -> None:
        self.intercept = True
        self.unused: list[int] = []  # the columns that `.` cannot use
        self._schema = schema
        self._is_subtracting = False
        self._variables: dict[str, Term | Factor] = {}
        try:
            refuse_long(len(text))
            self._read(text, taken)
        except RecursionError:
            raise UsageError(f"the formula is nested beyond the limit of {limits.NESTING} levels") from None
        except UsageError as error:
            raise UsageError(f"in the formula, {error.message}") from None

    def _read(self, text: str, taken: set[int]) -> None:
        left, *rights = parted(text, "~")
        if len(rights) != 1 or len(sides := parted(rights[0], "|")) > 2 or not (left and all(sides)):
            raise UsageError("write RESPONSE ~ TERMS, and perhaps | ABSORBED COLUMNS")
        if len(responses := terms_in(left, self._schema)) != 1:
            raise UsageError("the response is one term")
        [self.response] = responses
        self.absorbed = parted(sides[1], "+") if sides[1:] else []
        others = [self.response, *(term for each in self.absorbed for term in terms_in(each, self._schema))]
        self._taken = taken | {column_of(each) for term in others for each in term.variables}
        self._text, self._tokens = sides[0], [*re.finditer(TOKEN, sides[0])][::-1]
        terms = self._sum(0)
        if self._tokens:
            raise self._unexpected()
        pieces = list(self._variables.values())
        products = [[pieces[i] for i in sorted(term)] for term in sorted(terms, key=len)]
        self.predictors = [*map(product, products)]
        self.contrasts = contrasts_of(self.predictors, self.intercept, [*map(variables_of, products)])
        if any(term.formula == self.response.formula for term in self.predictors):
            raise UsageError(f"{self.response.name} is on both sides")
        if not (self.predictors or self.intercept):
            raise UsageError("there is nothing to fit")

    def _next(self) -> str:
        return self._tokens[-1][0] if self._tokens else ""

    def _take(self, *signs: str) -> str:
        return self._tokens.pop()[0] if self._tokens and self._next() in signs else ""

    def _unexpected(self) -> UsageError:
        if self._next() == "/":
            return UsageError("write a quotient as I(a/b), or nesting as a + a:b")
        return UsageError(
            f"{quoted(self._next())} is out of place" if self._tokens else "something is missing at the end"
        )

    def _sum(self, depth: int) -> Terms:
        terms = self._crossed(depth)
        while sign := self._take("+", "-"):
            if sign == "+":
                terms = _distinct(terms + self._crossed(depth))
            else:
                removed = self._subtracted(self._crossed, depth)
                terms = [term for term in terms if term not in removed]
        return terms

    def _subtracted(self, read: Callable[[int], Terms], depth: int) -> Terms:
        """What follows a minus, where 0 and 1 have each other's meaning: x - (z - 1) keeps the intercept."""
        self._is_subtracting = not self._is_subtracting
        terms = read(depth)
        self._is_subtracting = not self._is_subtracting
        return terms

    def _crossed(self, depth: int) -> Terms:
        terms = self._interacted(depth)
        while self._take("*"):
            more = self._interacted(depth)
            terms = _distinct([*terms, *more, *_products(terms, more)])
        return terms

    def _interacted(self, depth: int) -> Terms:
        terms = self._atom(depth)
        while self._take(":"):
            terms = _products(terms, self._atom(depth))
        return terms

    def _atom(self, depth: int) -> Terms:
        if depth > limits.NESTING:
            raise RecursionError
        if self._take("+"):
            return self._atom(depth + 1)
        if self._take("-"):  # it is taken from nothing, so it can only change the intercept
            self._subtracted(self._atom, depth + 1)
            return []
        if digit := self._take("0", "1"):
            self.intercept = (digit == "1") != self._is_subtracting
            return []
        if self._take("("):
            terms = self._sum(depth + 1)
            if not self._take(")"):
                raise self._unexpected()
        elif self._take("."):
            terms = self._others()
        else:
            return [self._numbered(variable(self._variable(), self._schema))]
        if self._next() in ("^", "**"):
            raise UsageError(
                "a power of a sum has two meanings; write I((a+b)^2) for the square, or a*b for the crossing"
            )
        return terms

    def _variable(self) -> str:
        """A name or a call, with any power."""
        if not self._tokens or self._next() in [*"+-*:/^),"]:
            raise self._unexpected()
        start, end = self._tokens[-1].start(), self._operand()
        while self._take("^", "**"):
            self._take("-")
            end = self._operand()
        text = self._text[start:end]
        if inner := re.fullmatch(r"I\s*\((.*)\)", text, re.DOTALL):  # it only shields arithmetic, so it is in no name
            is_whole = len(parted(text, "^")) == 1
            return f"({inner[1]})" if is_whole and len(parted(inner[1], "+-")) > 1 else inner[1] if is_whole else text
        return text

    def _operand(self) -> int:
        """Pass over a name or a number, and any parentheses after it. Returns where they end."""
        depth = 0
        while self._tokens:
            token = self._tokens.pop()
            depth += (token[0] == "(") - (token[0] == ")")
            if depth <= 0 and self._next() != "(":
                return token.end()
        raise self._unexpected()

    def _others(self) -> Terms:
        schema = self._schema
        free = [column for column in range(schema.width) if column not in self._taken]
        self.unused = [
            i for i in free if i < schema.row_labels or schema.kinds[i] not in (NUMBERS, TEXT, MIXED, LOGICAL)
        ]
        return _distinct(
            self._numbered(piece_of(column_term(i, schema), schema)) for i in sorted({*free} - {*self.unused})
        )

    def _numbered(self, piece: Term | Factor) -> frozenset[int]:
        if isinstance(piece, Term):
            piece = piece._replace(is_one_variable=True)
        self._variables.setdefault(piece.formula, piece)
        return frozenset([list(self._variables).index(piece.formula)])


def _products(left: Terms, right: Terms) -> Terms:
    if not (left and right):
        raise UsageError("* and : need a term on each side; write arithmetic inside I(), as in I(-a*b)")
    return _distinct(a | b for a in left for b in right)


def _distinct(terms: Iterable[frozenset[int]]) -> Terms:
    found: dict[frozenset[int], None] = {}
    for term in terms:
        found[term] = None
        if len(found) > limits.TERMS:
            raise UsageError(f"there are more than the limit of {limits.TERMS:,} terms")
    return list(found)
