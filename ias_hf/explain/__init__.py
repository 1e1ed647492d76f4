"""Where a summary came from in its text, as data and as one self-contained page."""

from .explanation import Explanation, explain
from .words import SourceWord, SummaryWord

__all__ = ["Explanation", "SourceWord", "SummaryWord", "explain"]
