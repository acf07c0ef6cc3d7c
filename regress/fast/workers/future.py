"""The place of an outcome that may be yet to come."""

from typing import Generic

from regress.reader.scan import Outcome, R


class Future(Generic[R]):
    """Like the one in `concurrent.futures`, which would load logging into every large run."""

    outcome: Outcome[R]  # once it is done

    def __init__(self) -> None:
        self.is_done = False

    @staticmethod
    def of(outcome: Outcome[R]) -> "Future[R]":
        """Return one that is done already."""
        future: Future[R] = Future()
        future.complete(outcome)
        return future

    def complete(self, outcome: Outcome[R]) -> None:
        self.outcome = outcome
        self.is_done = True
