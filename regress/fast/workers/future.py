"""The place of an outcome that may be yet to come."""

from typing import Generic

from regress.core.batch import T
from regress.reader.scan import Outcome


class Future(Generic[T]):
    """Like the one in `concurrent.futures`, which would load logging into every large run."""

    outcome: Outcome[T]  # once it is done

    def __init__(self) -> None:
        self.is_done = False

    @staticmethod
    def of(outcome: Outcome[T]) -> "Future[T]":
        """Return one that is done already."""
        future: Future[T] = Future()
        future.complete(outcome)
        return future

    def complete(self, outcome: Outcome[T]) -> None:
        self.outcome = outcome
        self.is_done = True
