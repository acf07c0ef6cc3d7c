"""The place of an answer that may be yet to come."""

from typing import Generic

from regress.core.batch import T


class Future(Generic[T]):
    """Like the one in `concurrent.futures`, which would load logging into every large run."""

    answer: T  # once it is done

    def __init__(self) -> None:
        self.is_done = False

    @staticmethod
    def of(answer: T) -> "Future[T]":
        """Return one that is done already."""
        future: Future[T] = Future()
        future.complete(answer)
        return future

    def complete(self, answer: T) -> None:
        self.answer = answer
        self.is_done = True
