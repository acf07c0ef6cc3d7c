"""R's formulas. Here `+ - : *` combine sets of terms; what is inside a function or under a power is an expression."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from regress.core import limits
from regress.core.errors import UsageError, quoted
from regress.core.schema import LOGICAL, MIXED, NUMBERS, TEXT, Schema
from regress.terms.contrasts import Contrasts, contrasts_of, inner_terms, monomial_of
from regress.terms.expression import refuse_long
from regress.terms.labels import labels_in
from regress.terms.named import column_term, piece_of, product, terms_in, variable
from regress.terms.term import Factor, Label, Term, column_of, columns_of, variables_of
from regress.terms.tokens import COMPARISON_SIGNS, TOKEN, argument_of, holds_test, nesting, outside_brackets, parted
from regress.terms.whole_names import WholeNames

Terms = list[frozenset[int]]  # each is its variables, numbered as they first appear

_POWERS = ("^", "**")


class Formula(NamedTuple):
    response: Term
    predictors: list[Term]  # in R's order: by how many variables they hold, and then as written
    contrasts: Contrasts
    intercept: bool
    absorbed: list[Label]
    unused: list[int]  # the columns that `.` cannot use, and no other term does
    has_dot: bool
    inner: frozenset[str]  # the formulas of the terms that another contains


def read_formula(text: str, schema: Schema, taken: set[int]) -> Formula:
    """`taken` is the columns that other options use, which `.` leaves out."""
    try:
        refuse_long(len(text))
        names = WholeNames(schema, partial(_is_right_side, schema))
        return _formula(names.braced(text), schema, taken)
    except RecursionError:
        raise UsageError(f"the formula is nested beyond the limit of {limits.NESTING} levels") from None
    except UsageError as error:
        raise UsageError(f"in the formula, {error.message}") from None


def _formula(text: str, schema: Schema, taken: set[int]) -> Formula:
    """Read a formula whose awkward names are all in braces."""
    left, right, effects = _sides(text)
    responses = terms_in(left, schema)
    if len(responses) != 1:
        raise UsageError("the response is one term")
    [response] = responses
    absorbed = [label for part in effects for label in labels_in(part, schema)]
    of_effects = {column_of(variable) for label in absorbed for variable in variables_of(label)}

    parser = _Parser(right, schema, taken | columns_of([response]) | of_effects)
    products = parser.products()
    predictors = [product(pieces) for pieces in products]
    if any(response.formula in (term.formula, _test_of(term)) for term in predictors):
        raise UsageError(f"{response.name} is on both sides")
    if not (predictors or parser.intercept):
        raise UsageError("there is nothing to fit")
    monomials = [monomial_of(pieces) for pieces in products]
    contrasts = contrasts_of(predictors, parser.intercept, monomials)
    inner = inner_terms(predictors, monomials)
    used = columns_of(predictors)
    unused = [column for column in parser.unused if column not in used]
    return Formula(response, predictors, contrasts, parser.intercept, absorbed, unused, parser.has_dot, inner)


def _test_of(term: Term) -> str | None:
    """Return the formula of the test that a predictor is, if it is one."""
    derived = term.factors[0].derived if len(term.pieces) == 1 else None
    return derived.formula if derived and derived.is_logical else None


def _is_right_side(schema: Schema, text: str) -> bool:
    """Whether the text can be read as terms of a formula, which use some column."""
    try:
        return _Parser(text, schema, set()).has_variables()
    except UsageError:
        return False


def _sides(text: str) -> tuple[str, str, list[str]]:
    """Return the texts of the response, of the predictors, and of each absorbed term.

    >>> _sides("y ~ a + b | firm + year")
    ('y', 'a + b', ['firm', 'year'])
    """
    left, *rights = parted(text, "~")
    sections = parted(rights[0], "|") if len(rights) == 1 else []
    if not left or len(sections) not in (1, 2) or not all(sections):
        raise UsageError("write RESPONSE ~ TERMS, and perhaps | ABSORBED COLUMNS")
    absorbed = parted(sections[1], "+") if len(sections) == 2 else []
    return left, sections[0], absorbed


class _Parser:
    """Reads the right side of a formula by recursive descent, with a method for each rule of this grammar.

    sum         crossed, joined by + and -
    crossed     interacted, joined by *
    interacted  atom, joined by :
    atom        a variable, a sum in parentheses, a dot, 0 or 1; or an atom after a sign
    """

    def __init__(self, text: str, schema: Schema, taken: set[int]) -> None:
        self.intercept = True
        self.has_dot = False
        self.unused: list[int] = []
        self._text = text
        self._schema = schema
        self._taken = taken
        self._tokens = list(re.finditer(TOKEN, text))[::-1]  # The next is last.
        self._is_subtracting = False
        self._variables: dict[str, Term | Factor] = {}  # by formula, as they first appear

    def products(self) -> list[list[Term | Factor]]:
        """Return the variables of each term, in R's order. After this, `intercept` and `unused` are known."""
        terms = self._sum(0)
        if self._tokens:
            raise self._unexpected()
        variables = list(self._variables.values())
        return [[variables[i] for i in sorted(term)] for term in sorted(terms, key=len)]

    def has_variables(self) -> bool:
        """Read the text, and return whether it names any variable, even one that it takes away again."""
        self.products()
        return bool(self._variables)

    def _next(self) -> str:
        return self._tokens[-1][0] if self._tokens else ""

    def _take(self, *signs: str) -> str:
        """Pass over the next token and return it, if it is one of these. Otherwise return an empty string."""
        return self._tokens.pop()[0] if self._next() in signs else ""

    def _unexpected(self) -> UsageError:
        if not self._tokens:
            return UsageError("something is missing at the end")
        if self._next() == "/":
            return UsageError("write a quotient as I(a/b), or nesting as a + a:b")
        if self._next() in COMPARISON_SIGNS:
            return UsageError("write a test inside I(), as in I(x > 3)")
        return UsageError(f"{quoted(self._next())} is out of place")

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
        """Read what follows a minus, where 0 and 1 have each other's meaning: x - (z - 1) keeps the intercept."""
        self._is_subtracting = not self._is_subtracting
        terms = read(depth)
        self._is_subtracting = not self._is_subtracting
        return terms

    def _crossed(self, depth: int) -> Terms:
        terms = self._interacted(depth)
        while self._take("*"):
            more = self._interacted(depth)
            terms = _distinct([*terms, *more, *_interactions(terms, more)])
        return terms

    def _interacted(self, depth: int) -> Terms:
        terms = self._atom(depth)
        while self._take(":"):
            terms = _interactions(terms, self._atom(depth))
        return terms

    def _atom(self, depth: int) -> Terms:
        """Return the terms of one atom, of which 0 and 1 have none: they set the intercept."""
        if depth > limits.NESTING:
            raise RecursionError
        if self._take("+"):
            return self._atom(depth + 1)
        if self._take("-"):  # The atom is taken from nothing, so it can only change the intercept.
            self._subtracted(self._atom, depth + 1)
            return []
        if digit := self._take("0", "1"):
            self.intercept = digit == ("0" if self._is_subtracting else "1")
            return []
        if not self._opens_test() and self._take("("):
            terms = self._sum(depth + 1)
            if not self._take(")"):
                raise self._unexpected()
        elif self._take("."):
            terms = self._dot()
        else:
            return [self._numbered(variable(_unshielded(self._variable_text()), self._schema))]
        if self._next() in _POWERS:
            raise UsageError(
                "a power of a sum has two meanings; write I((a+b)^2) for the square, or a*b for the crossing"
            )
        return terms

    def _opens_test(self) -> bool:
        """Whether a parenthesis is next that holds a comparison. That is one variable, as it would be inside I()."""
        depth = 0
        for token in reversed(self._tokens):
            depth += nesting(token[0])
            if depth <= 0:
                break
            if depth == 1 and token[0] in COMPARISON_SIGNS:
                return True
        return False

    def _variable_text(self) -> str:
        """Pass over a name or a call, with any power, and return its text."""
        if self._next() in ("", "+", "-", "*", ":", "/", "^", ")", ","):
            raise self._unexpected()
        start = self._tokens[-1].start()
        end = self._end_of_operand()
        while self._take(*_POWERS):
            self._take("-")
            end = self._end_of_operand()
        return self._text[start:end]

    def _end_of_operand(self) -> int:
        """Pass over a name or a number, and any parentheses after it. Return where they end."""
        depth = 0
        while self._tokens:
            token = self._tokens.pop()
            depth += nesting(token[0])
            if depth <= 0 and self._next() != "(":
                return token.end()
        raise self._unexpected()

    def _dot(self) -> Terms:
        """Return a term for each column of numbers or text that has no other part."""
        schema = self._schema
        terms = []
        self.has_dot = True
        self.unused = []
        for column in range(schema.width):
            if column in self._taken:
                continue
            if column >= schema.row_labels and schema.kinds[column] in (NUMBERS, TEXT, MIXED, LOGICAL):
                terms.append(self._numbered(piece_of(column_term(column, schema), schema)))
                _refuse_many(len(terms))
            else:
                self.unused.append(column)
        return terms

    def _numbered(self, piece: Term | Factor) -> frozenset[int]:
        """Return the term that is this variable alone."""
        if isinstance(piece, Term):
            piece = piece._replace(is_one_variable=True)
        self._variables.setdefault(piece.formula, piece)
        return frozenset([list(self._variables).index(piece.formula)])


def _unshielded(text: str) -> str:
    """Return a variable without its I(), which only shields arithmetic and so is in no name but a test's.

    >>> _unshielded("I(a*b)"), _unshielded("I(a+b)"), _unshielded("I(a)^2")
    ('a*b', '(a+b)', 'I(a)^2')
    """
    inner = argument_of(text, "I")
    if inner is None or holds_test(inner):
        return text
    return f"({inner})" if outside_brackets(inner, "+-") else inner


def _interactions(left: Terms, right: Terms) -> Terms:
    if not (left and right):
        raise UsageError("* and : need a term on each side; write arithmetic inside I(), as in I(-a*b)")
    return _distinct(a | b for a in left for b in right)


def _distinct(terms: Iterable[frozenset[int]]) -> Terms:
    """Return the terms without repeats. They are counted as they come, as a product of sums may have very many."""
    seen: dict[frozenset[int], None] = {}
    for term in terms:
        seen[term] = None
        _refuse_many(len(seen))
    return list(seen)


def _refuse_many(terms: int) -> None:
    if terms > limits.TERMS:
        raise UsageError(f"there are more than the limit of {limits.TERMS:,} terms")
