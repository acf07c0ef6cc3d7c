"""Exact least-squares regression. `fit` takes any table and model, and `Linear` fits a line. Start at pipeline.py."""

from regress.core.errors import RegressError

__version__ = "0.3.0"
__all__ = ["Fit", "Linear", "RegressError", "RegressWarning", "fit", "linear_once"]

# The command starts here too, and must not load anything slow before it can take Ctrl-C.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from regress.api import Fit, Linear, RegressWarning, fit, linear_once
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'regress' has no attribute {name!r}")
        from regress import api

        return getattr(api, name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
