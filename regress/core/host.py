"""Whose process this is. The command may tune its own, but the library is a guest in someone else's."""

is_the_command = False  # `__main__` sets this, and forked workers inherit it.
