"""Writing the student's folder and the teacher's."""

import secrets
from dataclasses import replace
from pathlib import Path

from ..training.files import require_empty
from . import lent
from .exercises.bugs import HUNTS, PLACEHOLDER, tidy_id
from .exercises.own import Own
from .handout import handout, questions
from .settings import FILE, OWN, PRACTICE_SEED, Course


def new_course(
    folder: str | Path,
    course: Course | None = None,
    *,
    solutions: bool = False,
    student: str | None = None,
) -> None:
    """Write a folder to hand out or, with `solutions`, the teacher's copy with its secret seed."""
    folder, course = Path(folder), course or Course()
    require_empty(folder)
    seed = (course.seed or 1 + secrets.randbelow(10**9)) if solutions else PRACTICE_SEED
    files = {e.file: e.text(solved=solutions, student=student) for e in course.exercises}
    for exercise in course.exercises:
        for module in exercise.needs:
            stand_in = f"from {lent.__name__} import {lent.NAMES[module]}\n"
            files.setdefault(
                f"{module}.py", f'"""Given: this is not set as an exercise."""\n\n{stand_in}'
            )
        if isinstance(exercise, Own):
            files[f"{OWN}/{exercise.file[:-3]}.json"] = exercise.practice_text(PRACTICE_SEED)
            if solutions:
                files[f"{OWN}/{exercise.file}"] = exercise.source
    files["HANDOUT.md"], files["QUESTIONS.md"] = (
        handout(course),
        questions(course, solved=solutions),
    )
    files[FILE] = replace(course, seed=seed).as_toml()
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def plant(folder: str | Path, student: str) -> list[Path]:
    """Replace the placeholders of the find-the-bug tasks with this student's versions."""
    student, planted = tidy_id(student), []
    paths = {hunt.name: Path(folder, hunt.file) for hunt in HUNTS}
    hunts = [hunt for hunt in HUNTS if paths[hunt.name].is_file()]
    if not hunts:
        raise ValueError(f"{folder} has no find-the-bug files. Is it the course's folder?")
    for hunt in hunts:
        path = paths[hunt.name]
        if path.read_text(encoding="utf-8-sig", errors="replace").split() in (
            PLACEHOLDER.split(),
            [],
        ):
            path.write_text(hunt.text(solved=False, student=student), encoding="utf-8")
            planted.append(path)
    if not planted:
        raise ValueError(
            "The bugs are planted already, and your work is left as it is. To start one afresh, "
            "empty its file and run this again."
        )
    return planted
