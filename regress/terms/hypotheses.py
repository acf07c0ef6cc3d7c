"""The text of a --test to the restrictions that it makes on the coefficients.

    hypothesis   .  |  claim, claim, ...
    claim        a term  |  side  |  side = side = ...         A side alone is 0, as are all of a term's coefficients.
    side         numbers and coefficients, with + - * / and parentheses

A coefficient's name may itself hold those signs, as `wt*hp` does. So the longest name that starts at a place is taken.
"""

import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import NamedTuple

from regress.core import limits
from regress.core.errors import RegressError, UsageError, quoted
from regress.terms.design import Design
from regress.terms.expression import refuse_long
from regress.terms.model import Model
from regress.terms.parse import Tree, built
from regress.terms.restrictions import Echelon, Restriction
from regress.terms.term_names import CoefficientNames
from regress.terms.tokens import TOKEN, nesting, outside_brackets, parted

_SIGNS = ("+", "-", "*", "/", "^", "**", ")")  # that may follow an operand
_INEQUALITIES = {"<", ">", "<=", ">=", "!="}
_BITS_IN_A_POWER = 4 * limits.DIGITS


class Hypothesis(NamedTuple):
    name: str
    equations: list[Restriction]
    zeros: list[int]  # the places of the terms that it names whole
    is_named: bool = True  # by the user, rather than being one of those that `.` stands for


def hypotheses_of(texts: Iterable[str], model: Model, design: Design | None = None) -> list[Hypothesis]:
    """With no design, this only serves to find the mistakes that can be found before the rows are read."""
    names = CoefficientNames(model, design)
    hypotheses = []
    for text in map(str.strip, texts):
        try:
            hypotheses += _each_term(names) if text == "." else [_hypothesis(text, names)]
        except RecursionError:
            raise UsageError(f"--test {quoted(text)}: it is nested too deeply") from None
        except RegressError as error:
            raise UsageError(f"--test {quoted(text)}: {error.message}") from None
    return hypotheses


def _each_term(names: CoefficientNames) -> list[Hypothesis]:
    if not names.terms:
        raise UsageError("the model has no term but the intercept")
    terms = zip(names.model.predictors, names.terms, names.spans)
    outermost = ((name, span) for term, name, span in terms if term.formula not in names.model.inner)
    return [Hypothesis(name, [], [*span], is_named=False) for name, span in outermost]


def _hypothesis(text: str, names: CoefficientNames) -> Hypothesis:
    """All the claims of one --test. Each must say something that those before it do not."""
    refuse_long(len(text))
    if max(accumulate(map(nesting, re.findall(TOKEN, text))), default=0) > limits.NESTING:
        raise UsageError(f"it is nested more deeply than the limit of {limits.NESTING}")
    hypothesis = Hypothesis(text, [], [])
    echelon = Echelon()
    for claim in [text] if text in names.terms else _cut(text, [","]):
        if (index := names.term(claim)) is not None:
            hypothesis.zeros.extend(names.spans[index])
            restrictions = [*map(Restriction.zero, names.spans[index])]
        else:
            restrictions = _equations(claim, names)
            hypothesis.equations.extend(restrictions)
        for restriction in restrictions:
            _refuse_nothing_new(claim, restriction, echelon.add(restriction))
    return hypothesis


def _refuse_nothing_new(claim: str, restriction: Restriction, remainder: Restriction) -> None:
    if not restriction.multiples:
        raise UsageError(f"{quoted(claim)} restricts no coefficient; a column's number is written as c3")
    if remainder.multiples:
        return
    if remainder.value:
        raise UsageError(f"{quoted(claim)} contradicts what comes before it")
    raise UsageError(f"{quoted(claim)} is redundant, as what comes before it says the same in whole or part")


def _equations(claim: str, names: CoefficientNames) -> list[Restriction]:
    if len(_cut(claim, _INEQUALITIES)) > 1:
        raise UsageError("a hypothesis is an equation, such as a = 2*b; for a test on one side, halve its p")
    sides = [_Side(text, names).whole() for text in _cut(claim, ["=", "=="])]
    if len(sides) == 1:
        _refuse_sum_of_terms(claim, names)
        return sides
    return [left.less(right) for left, right in pairwise(sides)]


def _refuse_sum_of_terms(claim: str, names: CoefficientNames) -> None:
    """In a formula, a + b means both terms."""
    parts = _cut(claim, ["+"])
    if len(parts) > 1 and all(names.term(part) is not None for part in parts):
        raise UsageError(f"write '{', '.join(parts)}' if each is to be 0, or '{claim} = 0' if their sum is")


def _cut(text: str, signs: Iterable[str]) -> list[str]:
    """The pieces between these signs, where they are outside parentheses. A piece may be empty."""
    pieces = []
    start = depth = 0
    for token in re.finditer(TOKEN, text):
        depth += nesting(token[0])
        if depth == 0 and token[0] in signs:
            pieces.append(text[start : token.start()].strip())
            start = token.end()
    return [*pieces, text[start:].strip()]


def _constant(value: Fraction) -> Restriction:
    return Restriction({}, -value)


class _Side:
    """Reads one side of an equation, by recursive descent. Each part's value is the restriction that the part is 0."""

    def __init__(self, text: str, names: CoefficientNames) -> None:
        self._text = text
        self._names = names
        self._tokens = list(re.finditer(TOKEN, text))
        self._next = 0

    def whole(self) -> Restriction:
        side = self._sum()
        if self._peek():
            raise self._not_understood()
        return side

    def _peek(self) -> str:
        return self._tokens[self._next][0] if self._next < len(self._tokens) else ""

    def _accept(self, *signs: str) -> str:
        """Move past the next token and return it, if it is one of these."""
        token = self._peek()
        if token not in signs:
            return ""
        self._next += 1
        return token

    def _sum(self) -> Restriction:
        total = self._product()
        while sign := self._accept("+", "-"):
            total = total.less(self._product().times(Fraction(-1 if sign == "+" else 1)))
        return total

    def _product(self) -> Restriction:
        product = self._power()
        while sign := self._accept("*", "/"):
            other = self._power()
            if sign == "/":
                product = product.times(self._raised(self._number(other), Fraction(-1)))
            elif product.multiples:
                product = product.times(self._number(other))
            else:
                product = other.times(self._number(product))
        return product

    def _power(self) -> Restriction:
        base = self._coefficient()
        if base is None:
            if sign := self._accept("+", "-"):
                return self._power().times(Fraction(1 if sign == "+" else -1))
            base = self._operand()
        if self._accept("^", "**"):
            return _constant(self._raised(self._number(base), self._number(self._power())))
        return base

    def _number(self, part: Restriction) -> Fraction:
        if part.multiples:
            raise UsageError(f"{quoted(self._text)} is not linear in the coefficients, nor is it the name of one")
        return -part.value

    def _raised(self, base: Fraction, exponent: Fraction) -> Fraction:
        if not base and exponent < 0:
            raise UsageError(f"{quoted(self._text)} divides by 0")
        bits = max(base.numerator.bit_length(), base.denominator.bit_length())
        if exponent.denominator > 1 or bits * (abs(exponent) - 1) > _BITS_IN_A_POWER:
            raise UsageError(f"{quoted(self._text)} has a power that is too large, or not whole; write its value")
        return base ** int(exponent)

    def _ends(self) -> Iterator[tuple[int, str]]:
        """Each place at which an operand that starts here could end, with its text. The shortest comes first."""
        depth = 0
        for end in range(self._next + 1, len(self._tokens) + 1):
            last = self._tokens[end - 1]
            depth += nesting(last[0])
            if depth < 0:
                return
            is_at_sign = end == len(self._tokens) or self._tokens[end][0] in _SIGNS
            if depth == 0 and is_at_sign:
                yield end, self._text[self._tokens[self._next].start() : last.end()]

    def _coefficient(self) -> Restriction | None:
        """Move past the longest name of a coefficient that starts here, if any does."""
        longest: tuple[int, int, str] | None = None
        for count, (end, text) in enumerate(self._ends()):
            if count and len(text) > 2 * self._names.longest + limits.DIGITS:
                break
            is_sum = bool(outside_brackets(text, "+-"))
            place = self._names.printed(text) if is_sum else self._names.coefficient(text)
            if place is not None:
                longest = end, place, text
        if not longest:
            return None
        self._next, place, text = longest
        self._refuse_other_reading(text)
        return Restriction.zero(place)

    def _refuse_other_reading(self, name: str) -> None:
        """A column may be named 2019, or a-b beside a and b."""
        if re.fullmatch(r"[0-9.]+", name):
            raise UsageError(f"{name} is a number and a coefficient's name; write {name}e0 or {{{name}}}")
        parts = parted(name, "+-")
        are_names = [self._names.printed(part) is not None for part in parts] if len(parts) > 1 else []
        if any(are_names) and all(is_name or part.isdigit() for is_name, part in zip(are_names, parts)):
            remedies = f"write {{{name}}} for the one, or put each of the others in braces"
            raise UsageError(f"{quoted(name)} is a coefficient's name, and also arithmetic on others; {remedies}")

    def _operand(self) -> Restriction:
        """A sum in parentheses, or else a number such as 2.5 or log(2)."""
        if self._accept("("):
            inner = self._sum()
            if not self._accept(")"):
                raise self._not_understood()
            return inner
        end, text = next(self._ends(), (0, ""))
        if not text or self._peek() in _SIGNS:
            raise self._not_understood()
        self._next = end
        if re.match(r"\.?[0-9]", text) and re.fullmatch(TOKEN, text):
            return _constant(Fraction(built(text, self._names.model.schema, Tree.build).value))
        return _constant(self._function_of_numbers(text))

    def _function_of_numbers(self, text: str) -> Fraction:
        try:
            node = built(text, self._names.model.schema, Tree.build)
        except UsageError:
            node = None
        if node and node.op == "constant":
            return Fraction(node.value)
        reason = self._names.why_none(text)
        if node and node.args:
            reason += ", and a hypothesis must be linear in those"
        raise UsageError(reason)

    def _not_understood(self) -> UsageError:
        return UsageError("give a term, or equations such as 'a = 2*b - 1, c = 0', or . for each term")
