"""A text file as each format's reader receives it."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..lines import CorpusError, Line, error_at
from ..summary import Summary
from .labels import LabelReader


@dataclass
class TextFile:
    """The lines to read, a sample of the first ones to judge the layout by, and the options."""

    name: str
    lines: Iterator[Line]
    sample: list[str]
    roles: list[str]  # of the columns, if the user named them
    labels: LabelReader
    summary: Summary

    def error(self, line: int, cause: str) -> CorpusError:
        return error_at(self.name, line, cause)

    def note(self, what: str, line: int | None = None, unit: str = "line") -> None:
        """Count something that was left out or adjusted, on a line or in the file as a whole."""
        self.summary.note(what, self.name if line is None else f"{self.name}, {unit} {line}")
