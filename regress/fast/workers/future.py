"""The place of an outcome that may be yet to come."""

from typing import Any

from regress.reader.scan import Outcome


class Future:
    """Like the one in `concurrent.futures`, which would load logging into every large run."""

    outcome: Outcome[Any]  # once it is done

    def __init__(self) -> None:
        self.is_done = False

    @staticmethod
    def of(outcome: Outcome[Any]) -> "Future":
        """Return one that is done already."""
        future = Future()
        future.complete(outcome)
        return future

    def complete(self, outcome: Outcome[Any]) -> None:
        self.outcome = outcome
        self.is_done = True
