"""The handout and the written questions, cut down to the exercises of a course."""

import ast
import re

from .exercises.own import Own
from .markup import HERE
from .settings import Course


def handout(course: Course) -> str:
    parts = [_page("start")]
    for assignment in _assignments(course):
        opening, *sections = re.split(r"^(?=### )", _halves(assignment)[0], flags=re.M)
        by_file = {section.split()[1]: section for section in sections}
        parts.append(opening)
        for exercise in course.exercises:
            if exercise.assignment == assignment:
                if isinstance(exercise, Own):
                    about = ast.get_docstring(ast.parse(exercise.text(solved=False))) or ""
                else:
                    about = by_file[exercise.file].split("\n", 1)[1].strip()
                parts.append(f"### {exercise.file} (points: {exercise.points:g})\n\n{about}")
    return "\n\n".join(part.strip() for part in parts) + "\n"


def questions(course: Course, *, solved: bool) -> str:
    """In the pages, a model answer is the quoted block after its question."""
    parts = ["# Written questions\n\nAnswer each in a few sentences. A person marks these."]
    for assignment in _assignments(course):
        text = _halves(assignment)[1].strip() + "\n"
        text = text if solved else re.sub(r"(^>.*\n)+", "Your answer:\n", text, flags=re.M)
        parts.append(f"## Assignment {assignment}\n\n{text}")
    return "\n\n".join(part.strip() for part in parts) + "\n"


def _assignments(course: Course) -> list[int]:
    return sorted({exercise.assignment for exercise in course.exercises})


def _halves(assignment: int) -> list[str]:
    return _page(f"assignment{assignment}").split("## Written questions")


def _page(name: str) -> str:
    return (HERE / "handouts" / f"{name}.md").read_text(encoding="utf-8")
