"""What a run has to say besides its result. Notes are shown only if it succeeds."""

from regress.core.errors import RegressError


class Notes(list[str]):
    """A log, to which each stage adds its own."""

    def __init__(self, strict: bool) -> None:
        self.strict = strict

    def leave_out(self, note: str) -> None:
        """Note a row, a column or a group that was left out; or under --strict, refuse to."""
        if self.strict:
            raise RegressError(f"{note}, which --strict refuses")
        self.append(note)

    def failure(self, message: str, remedy: str = "") -> RegressError:
        """Why there is no fit. What was left out may well be the cause, so the notes go with it."""
        return RegressError("; ".join(filter(None, [message, *self, remedy])))
