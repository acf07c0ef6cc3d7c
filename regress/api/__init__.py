"""The library: keywords in, floats out, through the command's own pipeline."""

from regress.api.fits import Fit
from regress.api.fitting import fit
from regress.api.line import Linear, linear_once
from regress.api.values import RegressWarning

__all__ = ["Fit", "Linear", "RegressWarning", "fit", "linear_once"]
