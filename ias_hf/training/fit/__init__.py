"""From a table of pairs to a trained, scored model: the library behind `ias train`."""

from .options import FitOptions
from .report import FitReport
from .run import fit

__all__ = ["FitOptions", "FitReport", "fit"]
