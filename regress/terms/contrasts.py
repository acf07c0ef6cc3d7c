"""Which categories lose their baseline's column, by the rule of R's model.matrix."""

from collections import Counter
from collections.abc import Sequence

from regress.terms.term import Factor, Term, formula_of

Contrasts = list[list[bool]]  # by term, then by category: whether the other levels are measured from the baseline
Monomial = frozenset[tuple[str, int]]  # the formula of each of a product's variables, with its power


def contrasts_of(terms: Sequence[Term], intercept: bool, monomials: Sequence[Monomial] = ()) -> Contrasts:
    """Return whether each category of each term loses its baseline's column.

    It does if an earlier term holds all the rest of this one: `x + x:k` measures each slope from the first level's,
    while `x:k` alone gives every level a slope. With no intercept, the first category keeps all its levels.
    A formula gives the `monomials` of its terms, since it knows better than they do which variables they hold.
    """
    contrasts: Contrasts = [[] for _ in terms]
    if not any(term.pieces for term in terms):
        return contrasts
    if not monomials:
        monomials = [monomial_of([term]) for term in terms]
    earlier: list[Monomial] = []
    lacks_constant = not intercept
    for i in sorted(range(len(terms)), key=lambda i: len(monomials[i])):
        for factor in terms[i].factors:
            rest = monomials[i] - monomial_of([factor])
            is_spanned = not rest or any(rest <= other for other in earlier)
            contrasts[i].append(is_spanned and not lacks_constant)
            lacks_constant = False
        earlier.append(monomials[i])
    return contrasts


def inner_terms(terms: Sequence[Term], monomials: Sequence[Monomial] = ()) -> frozenset[str]:
    """Return the formulas of the terms that another contains, as x:k contains x. A formula gives the `monomials`."""
    monomials = monomials or [monomial_of([term]) for term in terms]
    products = [monomial for monomial in monomials if len(monomial) > 1]
    inner = (term for term, monomial in zip(terms, monomials) if any(monomial < other for other in products))
    return frozenset(term.formula for term in inner)


def monomial_of(pieces: Sequence[Term | Factor]) -> Monomial:
    """Return what R would call the variables of this product. dose*dose is one, as I(dose^2) is."""
    powers = Counter(name for piece in pieces for name in _variable_names(piece))
    return frozenset(powers.items())


def _variable_names(piece: Term | Factor) -> list[str]:
    if isinstance(piece, Factor):
        label = formula_of(piece.label)
        # A test is one variable, as a number or as a category; but x and factor(x) are two.
        return [label if piece.derived and piece.derived.is_logical else f"factor({label})"]
    if piece.pieces:
        return [name for inner in piece.pieces for name in _variable_names(inner)]
    if piece.node.op == "*" and not piece.is_one_variable:
        return [name for operand in piece.node.args for name in _variable_names(Term("", operand))]
    return [piece.node.formula]
