"""Marking a whole class into a spreadsheet, and a feedback file for each student."""

import csv
import re
from collections import Counter, defaultdict
from pathlib import Path

from tqdm.auto import tqdm

from ..data.listing import CLUTTER
from ..training.files import require_empty
from .grader import mark
from .marks import Marks
from .settings import Course
from .submission import Submission, read_submission

# Canvas puts everyone's files in one folder, as NAME_[LATE_]STUDENT_FILE_a1_dense.py.
_LOOSE_FILE = re.compile(r"(.+?_)(?:LATE_)?(\d+)_\d+_.+")


def grade_class(
    folder: str | Path, course: Course, out: str | Path, *, jobs: int = 2, progress: bool = True
) -> dict[str, Marks]:
    """Mark every folder and zip in `folder`, into `out`/marks.csv and `out`/feedback/."""
    handed_in, out = _students(Path(folder)), Path(out)
    require_empty(out)
    (out / "feedback").mkdir(parents=True)
    wanted, results, notes = [e.file for e in course.exercises], {}, {}
    for name, paths in tqdm(handed_in.items(), unit="student", disable=not progress):
        try:
            submission = read_submission(paths, wanted)
            notes[name] = " ".join(submission.problems.values())
        except ValueError as error:
            notes[name] = str(error).replace(str(folder), "").lstrip("/\\")
            submission = Submission(problems=dict.fromkeys(wanted, notes[name]))
        results[name] = mark(submission, course, jobs)
        (out / "feedback" / f"{name}.txt").write_text(f"{results[name]}\n", encoding="utf-8")
    _write_table(out / "marks.csv", course, results, notes)
    return results


def _students(folder: Path) -> dict[str, list[Path]]:
    if not folder.is_dir():
        raise ValueError(
            f"{folder} is not a folder. If the class came as one zip, unpack it first."
        )
    students: dict[str, list[Path]] = defaultdict(list)
    entries = sorted(p for p in folder.iterdir() if p.name[0] != "." and p.name not in CLUTTER)
    stems = Counter((p.name if p.is_dir() else p.stem).casefold() for p in entries)
    for path in entries:
        suffix = path.suffix.lower()
        if path.is_dir():
            students[path.name].append(path)
        elif suffix in (".py", ".zip") and (loose := _LOOSE_FILE.fullmatch(path.name)):
            students[loose[1] + loose[2]].append(path)
        elif suffix in (".zip", ".rar", ".7z", ".gz", ".tgz", ".tar", ".ipynb"):
            # One that we can't open still gets a row, which says so.
            students[path.stem if stems[path.stem.casefold()] == 1 else path.name].append(path)
        elif suffix == ".py":
            raise ValueError(
                f"Whose is {path}? Give a folder that holds a folder or a zip for each student."
            )
    if not students:
        raise ValueError(f"{folder} holds no folders or zips to mark.")
    return students


def _write_table(
    path: Path, course: Course, results: dict[str, Marks], notes: dict[str, str]
) -> None:
    uses = Counter(student for marks in results.values() for student in marks.students)
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the BOM
        table = csv.writer(file)
        table.writerow(
            ["name", "id", "total", "out_of", *(e.name for e in course.exercises), "notes"]
        )
        for name, marks in results.items():
            shared = [
                f"The ID {s} is in another submission too." for s in marks.students if uses[s] > 1
            ]
            who = _as_text(name), _as_text(", ".join(marks.students))
            scores = (f"{x:g}" for x in (marks.score, marks.max_score, *marks.scores.values()))
            table.writerow([*who, *scores, _as_text(" ".join([*shared, notes[name]]).strip())])


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    cell = cell.encode("utf-8", "replace").decode()
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
