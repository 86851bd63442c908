"""A result as Python's users get it, with the ways in which it can show itself."""

from typing import Any, Self

from sungrecall.report.page import notebook_html
from sungrecall.report.plot import plot_result
from sungrecall.report.summary import summarise
from sungrecall.trial.result import Result


class ViewableResult(Result):
    """One judged take. Each field of `to_dict()` is also an attribute: `result.overall`, `result.notes`."""

    @classmethod
    def of(cls, result: Result) -> Self:
        return cls(result.trial, result.heard, result.attempt, result.scores, result.flags)

    def summary(self) -> str:
        """The result in plain words."""
        return "\n".join(summarise(self))

    def plot(self, ax: Any = None) -> Any:
        """Draw the piano roll with matplotlib."""
        return plot_result(self, ax)

    def _repr_html_(self) -> str:
        return notebook_html(self)
