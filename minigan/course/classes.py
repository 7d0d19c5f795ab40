"""Marking a whole class into a gradebook, feedback files and the written answers."""

import csv
import logging
import re
from collections import Counter, defaultdict
from contextlib import ExitStack
from pathlib import Path

from tqdm import tqdm

from ..training.files import require_empty
from ..training.results import as_cell
from . import handout
from .exports import Student, read_class
from .grader import mark, working
from .marks import Marks, printable
from .roster import Person, find, read_roster
from .settings import Course
from .submission import Submission, read_submission


def grade_class(
    folder: str | Path,
    course: Course,
    out: str | Path,
    *,
    roster: str | Path | None = None,
    jobs: int = 2,
    progress: bool = True,
) -> dict[str, Marks]:
    """Mark a class's folder or zip, into marks.csv, feedback/ and answers/ in `out`."""
    out, wanted = Path(out), [exercise.file for exercise in course.exercises]
    require_empty(out)
    asked = handout.by_question(handout.questions(course, solved=True))
    with ExitStack() as stack, working(jobs) as (workers, each):
        students, nobodys = read_class(Path(folder), stack)
        people = _enrol(students, read_roster(Path(roster))) if roster else {}
        for name in nobodys:
            logging.getLogger("minigan").warning("Passed over, as nobody's: %s", printable(name))

        def one(student: Student) -> tuple[Marks, list[str]]:
            submission = Submission(problems=dict.fromkeys(wanted, "Nothing was handed in."))
            if student.attempts:
                latest, *earlier = (student.attempts[t] for t in sorted(student.attempts)[::-1])
                submission = read_submission(latest, wanted, course.starters, earlier)
            return mark(submission, course, workers), submission.pages

        marked = tqdm(each(one, students), "Marking", len(students), disable=not progress)
        results, pages = {}, {}
        for label, (marks, written) in zip(_labels(students), marked, strict=True):
            results[label], pages[label] = marks, written
            _write(out / "feedback" / f"{label}.txt", str(marks))
    _write_table(out / "marks.csv", course, students, list(results.values()), people)
    _write_answers(out / "answers", asked, pages)
    if nobodys:
        _write(out / "passed-over.txt", "\n".join(["These files are nobody's:", *nobodys]))
    return results


def _enrol(students: list[Student], roster: list[Person]) -> dict[str, Person]:
    """Give each student the roster's name and ID, and add those who handed nothing in."""
    found = [find(student, roster) for student in students]
    absent = [person for person in roster if person not in found]
    students += [Student("") for _ in absent]
    for student, person in zip(students, found + absent, strict=True):
        if person is None:
            student.notes.append("No single row of the roster has this name or ID.")
            continue
        if found.count(person) > 1:
            student.notes.append(f"One of several submissions; it came as {student.name}.")
        student.name, student.id = person.name or student.name, next(iter(person.ids), "")
    return {person.ids[0]: person for person in roster if person.ids}


def _labels(students: list[Student]) -> list[str]:
    """A name for each that any system takes as a file's, and that no other has."""
    labels: dict[str, str] = {}
    for student in students:
        id = f" ({student.id})" if student.id not in ("", student.name) else ""
        label = re.sub(r'[\0-\x1f\\/:*?"<>|\ud800-\udfff]', "_", student.name[:40] + id[:30])
        while label.casefold() in labels:
            label += "+"
        labels[label.casefold()] = label
    return list(labels.values())


def _write_table(
    path: Path,
    course: Course,
    students: list[Student],
    results: list[Marks],
    people: dict[str, Person],
) -> None:
    uses = Counter(planted for marks in results for planted in marks.students)
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:  # Excel's BOM
        table, names = csv.writer(file), [exercise.name for exercise in course.exercises]
        table.writerow(["name", "id", "total", "out_of", *names, "bug_id", "notes"])
        for student, marks in zip(students, results, strict=True):
            notes = [*student.notes, *marks.notes]
            for planted in marks.students:
                if uses[planted] > 1:
                    notes.append(f"The ID {planted} is in another submission too.")
                elif student.id in people and not people[student.id].has_id(planted):
                    notes.append(f"The ID {planted} is not this student's on the roster.")
            notes += [f"Passed over: {name}" for name in marks.passed_over] + _zeros(marks)
            planted = ", ".join(marks.students)
            scores = (f"{x:g}" for x in (marks.score, marks.max_score, *marks.scores.values()))
            texts = student.name, student.id or planted, planted, " | ".join(notes)
            name, id, *last = map(as_cell, texts)
            table.writerow([name, id, *scores, *last])


def _zeros(marks: Marks) -> list[str]:
    by_reason = defaultdict(list)
    for each in marks.marks:
        if each.score == 0:
            reason = each.reason.replace(f"{each.exercise.file} is", "The file is")
            by_reason[reason].append(each.exercise.name)
    return [f"0 for {', '.join(names)}: {reason}" for reason, names in by_reason.items()]


def _write_answers(folder: Path, asked: dict[str, str], pages: dict[str, list[str]]) -> None:
    written = {who: [handout.by_question(page, asked) for page in pages[who]] for who in pages}
    for number, question in asked.items():
        parts = [f"{number} {question.strip()}"]
        given = {line.strip() for line in question.splitlines()} - {""}
        for label, found in written.items():
            texts = []
            for text in (answers[number] for answers in found if number in answers):
                lines = [line for line in text.splitlines() if line.strip() not in given]
                texts.append("\n".join(lines).replace(handout.ANSWER, "", 1).strip())
            answer = "\n\n".join(dict.fromkeys(filter(None, texts))) or "(no answer)"
            parts.append(f"=== {label}\n" + re.sub(r"(?m)^(?=.)", "    ", answer))
        _write(folder / f"{number}.txt", "\n\n".join(parts))


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{text}\n", encoding="utf-8", errors="replace")
