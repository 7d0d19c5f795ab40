"""Marking one submission: each exercise in a process of its own, on a copy of the files."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from . import wire
from .exercise import Answer, Exercise, Verdict
from .exercises.bugs import BugHunt, id_in
from .marks import Mark, Marks, printable
from .settings import FILE, Course, load_course
from .submission import Submission, read_submission

PATIENCE = 12  # times the limit, by the clock, for code that waits or that no thread can interrupt
ENVIRONMENT = {
    **dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONHASHSEED": "0",
    "PYTHONBREAKPOINT": "0",
    "MPLBACKEND": "agg",  # a plot must not wait for its window to be closed
}


def grade(path: str | Path, course: Course | None = None, *, jobs: int = 2) -> Marks:
    """Mark a folder or zip. With no `course`, this is practice, by the folder's own settings."""
    course = course or practice_course(Path(path))
    return mark(read_submission([Path(path)], (e.file for e in course.exercises)), course, jobs)


def practice_course(folder: Path) -> Course:
    return load_course(folder, trusted=False) if (folder / FILE).is_file() else Course()


def mark(submission: Submission, course: Course, jobs: int) -> Marks:
    marks = []
    pool = ThreadPoolExecutor(jobs)
    try:
        reports = pool.map(lambda exercise: _report(exercise, submission, course), course.exercises)
        for exercise, report in zip(course.exercises, reports, strict=True):
            share, lines = verdict(exercise, report, submission.text(exercise.file), course)
            score = round(share * exercise.points, 2)
            marks.append(Mark(exercise, score, tuple(map(printable, lines))))
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for every exercise
    ids = {id_in(submission.text(e.file)) for e in course.exercises if isinstance(e, BugHunt)}
    return Marks(tuple(marks), tuple(sorted(filter(None, ids))), course.visibility)


def verdict(exercise: Exercise, report: dict[str, Any], submitted: str, course: Course) -> Verdict:
    limits = {
        "time": f"It was stopped at the time limit of {course.seconds} s. Is a loop endless?",
        "memory": f"It was stopped at the memory limit of {course.megabytes} MB.",
    }
    if "answers" in report:
        answers = [Answer(*fields) for fields in report["answers"]]
        share, lines = exercise.judge(course.seed, answers, submitted)
    else:
        share, lines = 0, [report.get("problem") or limits[report["limit"]]]
    return Verdict(
        share, lines + ["What your code printed was ignored."] * report.get("printed", 0)
    )


def _report(exercise: Exercise, submission: Submission, course: Course) -> dict[str, Any]:
    if exercise.file in submission.problems:
        return {"problem": submission.problems[exercise.file]}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        job, result, folder = (Path(scratch).resolve() / n for n in ("job", "result", "files"))
        folder.mkdir()
        for name, content in submission.files.items():
            (folder / name).write_bytes(content)
        task = {"path": str(folder / exercise.file), "name": exercise.name}
        cases = [case.values for case in exercise.draw(course.seed)]
        limits = {"seconds": course.seconds, "megabytes": course.megabytes}
        job.write_text(wire.dumps(task | limits | {"cases": cases}), encoding="utf-8")
        try:
            status = _run_worker(job, result, folder, PATIENCE * course.seconds)
        except subprocess.TimeoutExpired:
            return {"limit": "time"}
        if job.exists():  # our own failure must never become a student's zero
            raise OSError(f"The marker's worker did not start (exit status {status}).")
        try:
            return wire.read(result)
        except (OSError, ValueError):
            return {"problem": f"It ended or crashed Python (status {status}) before answering."}


def _run_worker(job: Path, result: Path, folder: Path, timeout: float) -> int:
    search = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")]  # this very minigan
    return subprocess.run(
        [sys.executable, "-P", "-m", "minigan.course.worker", job, result],
        cwd=folder,
        env=os.environ | ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(filter(None, search))},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        timeout=timeout,
    ).returncode
