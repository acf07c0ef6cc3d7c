"""A picture as a figure, as bytes, and as a file that is made without harm to any other."""

import contextlib
import importlib.util
import io
import logging
import os
import stat
import warnings
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from regress.core.errors import RegressError, UsageError
from regress.reports.plot import Picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_DOTS_PER_INCH = 150
# The same picture gives the same bytes.
_WITHOUT_DATE: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def require_matplotlib() -> None:
    if not importlib.util.find_spec("matplotlib"):
        raise UsageError("--plot needs matplotlib; install regress with its plot extra: pip install '.[plot]'")


def check(path: str, inputs: Iterable[object]) -> None:
    """Refuse, before anything is read, a picture that cannot be drawn or that would replace one of the inputs."""
    require_matplotlib()
    existing = _status(path)
    if existing is None:
        return
    for source in inputs:
        status = _status(0 if isinstance(source, str) and source == "-" else source)
        if status and os.path.samestat(existing, status):
            raise UsageError(f"--plot would overwrite {path}, which is an input; give the picture another name")


def _status(source: object) -> os.stat_result | None:
    """Return what the system knows of a path, a descriptor or an open file, and None for anything else."""
    try:
        if isinstance(source, int | str | os.PathLike):
            return os.stat(source)
        return os.stat(source.fileno()) if hasattr(source, "fileno") else None
    except (OSError, ValueError, TypeError):  # A stream may be closed, or have no descriptor.
        return None


def figure_of(picture: Picture) -> "Figure":
    """Return a figure to be shown in a notebook, or finished and saved by hand. It changes no global setting."""
    require_matplotlib()
    from regress.writer.figures import drawn

    return drawn(picture)


def render(picture: Picture) -> bytes:
    """Return the content of the picture's file, in the format that its name ends with."""
    assert picture.path
    kind = picture.path.rpartition(".")[2].lower()
    content = io.BytesIO()
    with _quietly():
        import matplotlib

        with matplotlib.rc_context({"text.usetex": False, "svg.hashsalt": "regress"}):
            figure_of(picture).savefig(content, format=kind, dpi=_DOTS_PER_INCH, metadata=_WITHOUT_DATE.get(kind))
    return content.getvalue()


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """Keep matplotlib's remarks, on its caches and on the glyphs that a font lacks, off standard error."""
    logger = logging.getLogger("matplotlib")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)


def save(content: bytes, path: str) -> None:
    """Write the file, so that a failure leaves any old one whole."""
    target = os.path.realpath(path)
    old = _status(target)
    try:
        if old and not os.access(target, os.W_OK):
            raise RegressError(f"cannot write {path}: Permission denied")
        if old and not stat.S_ISREG(old.st_mode):  # A pipe or a device cannot be replaced.
            with open(target, "wb") as file:
                file.write(content)
        else:
            _replace(target, content, old)
    except OSError as error:
        raise RegressError(f"cannot write {path}: {error.strerror}") from None


def _replace(target: str, content: bytes, old: os.stat_result | None) -> None:
    """Write a draft beside the target, and then give it the target's permissions and name."""
    draft = os.path.join(os.path.dirname(target), f".regress-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb") as file:
            file.write(content)
        if old:
            os.chmod(draft, stat.S_IMODE(old.st_mode))
        os.replace(draft, target)
    finally:
        with contextlib.suppress(OSError):  # It is gone already, unless something failed.
            os.remove(draft)
