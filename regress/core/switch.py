"""Whether to use an accelerator from `regress/fast/`, as the environment variable REGRESS_FAST has it.

unset     each is used where the work is large enough to repay it
0         none is used, and that folder need not exist
always    each is used however small the work, so that tests can hold it to the definition on small tables
"""

import os


def is_on() -> bool:
    return os.environ.get("REGRESS_FAST") != "0"


def repays(work: float, break_even: float) -> bool:
    """Whether to use an accelerator that saves more than it costs from `break_even` units of work on."""
    return os.environ.get("REGRESS_FAST") == "always" or (is_on() and work >= break_even)
