"""Whose file is whose, in a class as a teacher keeps it or as a course website exports it."""

import re
from collections import defaultdict
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from ..data.limits import reading
from ..data.listing import File, is_clutter, list_files
from .submission import as_file, members, read_bytes

# Ann Lee_123_assignsubmission_file_/a1_dense.py, with or without the folder
_MOODLE = re.compile(r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)")
# HW2_alee_attempt_2027-01-03-10-11-13_a1_dense.py, and a receipt that ends in .txt after the time
_BLACKBOARD = re.compile(r"(?P<id>.+?)_[^\W\d_]+_(?P<time>\d{4}(-\d\d){5})(_(?P<file>.+)|\.txt)")
# leeann_LATE_123_456_a1_dense.py
_CANVAS = re.compile(
    r"(?P<name>.+?)_(late_)?(?P<id>\d+)_(\d+_|(?=(text|link)\.))(?P<file>.+)", re.I
)
_BY_HAND = re.compile(
    r"(?P<name>.+?)[-_ ]+(?P<file>(a\d_.*\.(py|ipynb)|week\d\.ipynb|questions\.md))", re.I
)
_PACKED = re.compile(r"(?P<name>.+?)\.(zip|ipynb|rar|7z|tgz|tar|tar\.gz)", re.I)


@dataclass
class Student:
    name: str
    id: str = ""
    attempts: dict[str, list[File]] = field(default_factory=lambda: defaultdict(list))  # by time
    notes: list[str] = field(default_factory=list)
    site: re.Pattern[str] | None = None

    @property
    def key(self) -> str:
        """The ID as a roster has it. Moodle's number is its own, and no student ID."""
        return f"participant {self.id}" if self.site is _MOODLE else self.id


def read_class(path: Path, stack: ExitStack) -> tuple[list[Student], list[str]]:
    """The students, and the files that are nobody's."""
    students: dict[tuple[str, str], Student] = {}
    nobodys = []
    for file in _listed(path, stack):
        top, *inside = file.parts
        sites = (_MOODLE, _BLACKBOARD) if inside else (_MOODLE, _BLACKBOARD, _CANVAS, _BY_HAND)
        found = next(filter(None, (site.fullmatch(top) for site in sites)), None)
        found = found or (None if inside else _PACKED.fullmatch(top))
        if not found and not inside:
            nobodys.append(file.name)
            continue
        parts = found.groupdict("") if found else {"name": top, "file": ""}
        name, id = parts.get("name", ""), parts.get("id", "")
        student = students.setdefault((name, id), Student(name, id))
        student.site = found.re if found else None
        if student.site is _BLACKBOARD and not parts["file"] and not inside:
            _read_receipt(file, student)
        elif own := tuple(filter(None, (parts.get("file", top), *inside))):
            student.attempts[parts.get("time", "")].append(File(own, file.open))
    # Blackboard's names start with the assignment's title, and either part may hold a "_".
    boarded = [id for (_, id), student in students.items() if student.site is _BLACKBOARD]
    words = zip(*(id.split("_")[:-1] for id in boarded), strict=False)
    title = "_".join(same[0] for same in takewhile(lambda same: len(set(same)) == 1, words))
    for student in students.values():
        if not student.name:
            student.name = student.id = student.id.removeprefix(f"{title}_")
    if not students:
        raise ValueError(f"{path} holds no folder, zip or named file for any student.")
    return list(students.values()), nobodys


def _read_receipt(file: File, student: Student) -> None:
    with suppress(ValueError), reading(file.name):  # the ID in the file's name will do
        text = read_bytes(file, 1).decode("utf-8-sig", "replace")
        if found := re.match(r"\w+ ?: (.+) \((.+)\)", text):
            student.name, student.id = found.groups()


def _listed(path: Path, stack: ExitStack) -> list[File]:
    """Every file, without a folder or zip that is wrapped around the whole class."""
    if path.is_dir():
        entries = [p for p in sorted(path.iterdir()) if not is_clutter(p.name)]
        files = [file for entry in entries for file in _entry(entry, stack)]
    else:
        with reading(path):
            files = stack.enter_context(list_files(path))
    while len({file.parts[0] for file in files}) == 1 and not _is_exported(files[0].parts[0]):
        inner = files
        if len(files[0].parts) == 1:
            with suppress(ValueError):  # then it is one student's, whose row will say why
                inner = members(files[0], stack)
        inner = [File(file.parts[1:], file.open) for file in inner if file.parts[1:]]
        tops = {file.parts[0] for file in inner}
        ones_own = path.is_dir() or any(re.match(r"a\d_|week\d", top) for top in tops)
        if not inner or (ones_own and not any(map(_is_exported, tops))):
            break
        files = inner
    return files


def _is_exported(name: str) -> bool:
    sites = _MOODLE, _BLACKBOARD, _CANVAS, re.compile(r"submission_\d+")  # the last is Gradescope
    return any(site.fullmatch(name) for site in sites)


def _entry(path: Path, stack: ExitStack) -> list[File]:
    files = []
    if not path.is_dir():
        return [as_file(path)]
    with suppress(ValueError):
        files = [File((path.name, *f.parts), f.open) for f in stack.enter_context(list_files(path))]
    return files or [File((path.name, "(an empty or unreadable folder)"), as_file(path).open)]
