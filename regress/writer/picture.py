"""A picture file, made without harm to any other file."""

import contextlib
import importlib.util
import io
import logging
import os
import stat
import warnings
from typing import Any

from regress.core.errors import RegressError, UsageError, escaped
from regress.reports.plot import Picture

_SETTINGS: Any = {
    "text.parse_math": False,  # a $ in a name is a dollar sign
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.use_mathtext": False,
    "grid.color": "#ececec",
    "date.converter": "concise",
    "svg.fonttype": "none",
    "svg.hashsalt": "regress",  # the same picture, the same bytes
}
_NO_DATE: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def check(path: str, inputs: list[Any]) -> None:
    """Before anything is read."""
    if not importlib.util.find_spec("matplotlib"):
        raise UsageError("--plot needs matplotlib; install regress with its plot extra: pip install '.[plot]'")
    for each in inputs:
        with contextlib.suppress(OSError, ValueError, AttributeError, TypeError):
            where = (0 if each == "-" else each) if isinstance(each, str | os.PathLike) else each.fileno()
            if not os.path.samestat(os.stat(path), os.stat(where)):
                continue
            break
    else:
        return
    raise UsageError(f"--plot would overwrite {path}, which is an input; give the picture another name")


def render(result: Picture) -> bytes:
    path = result.options.plot or ""
    logger, kind, picture = logging.getLogger("matplotlib"), path.rpartition(".")[2].lower(), io.BytesIO()
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        import matplotlib
        from matplotlib.figure import Figure

        # The warnings are of glyphs that the font lacks.
        with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings(action="ignore"):
            figure = Figure((7.5, 5.6), layout="constrained")
            draw(result, figure)
            figure.savefig(picture, format=kind, dpi=150, metadata=_NO_DATE.get(kind))
    except RegressError:
        raise
    except (OverflowError, ValueError):  # matplotlib's, for limits that it cannot lay out
        raise RegressError("cannot plot values that are near or beyond the ends of a double's range") from None
    finally:
        logger.setLevel(level)
    return picture.getvalue()


def draw(result: Picture, figure: Any) -> None:
    from regress.writer.plot import Plot
    from regress.writer.trend import draw_trend

    if result.options.title:
        figure.suptitle(escaped(result.options.title), fontweight="bold")
    if result.options.window:
        draw_trend(result, figure)
    else:
        Plot(result, figure).draw()
    figure.align_ylabels()


def save(picture: bytes, path: str) -> None:
    """Beside the old one first, so that a failure leaves that whole."""
    target = os.path.realpath(path)
    mode = os.stat(target).st_mode if os.path.exists(target) else None
    in_place = mode is not None and not stat.S_ISREG(mode)  # a pipe or a device
    draft = target if in_place else os.path.join(os.path.dirname(target), f".regress-{os.urandom(6).hex()}")
    try:
        if mode is not None and not os.access(target, os.W_OK):
            raise PermissionError(0, "Permission denied")
        with open(draft, "wb" if in_place else "xb") as file:
            file.write(picture)
        if not in_place:
            os.chmod(draft, stat.S_IMODE(mode or os.stat(draft).st_mode))
            os.replace(draft, target)
    except OSError as error:
        with contextlib.suppress(OSError):
            if not in_place:
                os.remove(draft)
        raise RegressError(f"cannot write {path}: {error.strerror}") from None
