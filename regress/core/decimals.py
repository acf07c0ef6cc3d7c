"""Decimal arithmetic that owes nothing to the settings of the program that we run in."""

import decimal


def context(digits: int, rounding: str = decimal.ROUND_HALF_EVEN) -> decimal.Context:
    """One that traps nothing. Every setting is given, as the others would be copied from `decimal.DefaultContext`."""
    return decimal.Context(
        digits, rounding, decimal.MIN_EMIN, decimal.MAX_EMAX, capitals=1, clamp=0, flags=[], traps=[]
    )
