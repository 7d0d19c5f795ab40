"""The marks of one submission, as text and in Gradescope's format."""

import re
from dataclasses import dataclass
from typing import Any

from .exercise import Exercise


def printable(text: str) -> str:
    """A student's text as plain ASCII on one line, with no addresses that vary from run to run."""
    text = re.sub(r" at 0x[0-9a-fA-F]+", "", text)
    return "".join(c if " " <= c <= "~" else ascii(c)[1:-1] for c in text)


@dataclass(frozen=True)
class Mark:
    exercise: Exercise
    score: float
    lines: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return self.score >= round(self.exercise.points, 2)


@dataclass(frozen=True)
class Marks:
    marks: tuple[Mark, ...]
    students: tuple[str, ...] = ()  # the IDs in the find-the-bug files
    visibility: str = "visible"

    @property
    def score(self) -> float:
        return round(sum(mark.score for mark in self.marks), 2)

    @property
    def max_score(self) -> float:
        return round(sum(mark.exercise.points for mark in self.marks), 2)

    @property
    def scores(self) -> dict[str, float]:
        return {mark.exercise.name: mark.score for mark in self.marks}

    def __str__(self) -> str:
        lines = []
        for mark in self.marks:
            lines.append(f"{mark.exercise.file:<24}{mark.score:>6g} / {mark.exercise.points:g}")
            lines += [f"    {line}" for line in mark.lines]
        return "\n".join([*lines, "", self._summary()])

    def as_gradescope(self) -> dict[str, Any]:
        tests = [
            {
                "name": mark.exercise.file,
                "score": mark.score,
                "max_score": mark.exercise.points,
                "status": "passed" if mark.passed else "failed",
                "output": "\n".join(mark.lines),
                "output_format": "text",
                "visibility": self.visibility,
            }
            for mark in self.marks
        ]
        overall = {"score": self.score, "visibility": self.visibility, "output": self._summary()}
        return overall | {"output_format": "text", "tests": tests}

    def _summary(self) -> str:
        who = f" The find-the-bug files are those of: {', '.join(self.students)}."
        return printable(f"Total: {self.score:g} / {self.max_score:g}.{who * bool(self.students)}")
