"""Finding a student's files in a folder or zip, however they were packed."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..data.limits import reading
from ..data.listing import File, list_files

MOST_BYTES = 2**20  # of one file
MOST_ZIP_BYTES = 256 * 2**20
MOST_HELPERS = MOST_ZIPS = 50


@dataclass
class Submission:
    files: dict[str, bytes] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)  # why a wanted file is not in `files`

    def text(self, name: str) -> str:
        return "\n".join(self.files.get(name, b"").decode("utf-8-sig", "replace").splitlines())


def read_submission(paths: Iterable[Path], wanted: Iterable[str]) -> Submission:
    """The wanted files, wherever they lie, and the Python files beside them."""
    submission, folders = Submission(), set()
    with ExitStack() as stack:
        files = [file for path in paths for file in stack.enter_context(_unpacked(path))]
        for name in wanted:
            try:
                chosen = _choose(name, files)
                submission.files[name] = _content(chosen)
                folders.add(chosen.parts[:-1])
            except ValueError as problem:
                submission.problems[name] = str(problem)
        beside = [f for f in files if f.parts[:-1] in folders]
        for file in [f for f in beside if re.fullmatch(r"\w+\.py", f.parts[-1])][:MOST_HELPERS]:
            if file.parts[-1] not in submission.problems:
                with suppress(ValueError):  # whatever imports it will say that it is missing
                    submission.files.setdefault(file.parts[-1], _content(file))
    return submission


@contextmanager
def _unpacked(path: Path) -> Iterator[list[File]]:
    """Every file, with those of any zips inside, as course websites deliver them."""
    with ExitStack() as stack:
        with reading(path):
            if path.is_file() and path.suffix.lower() != ".zip":
                if not path.name.lower().endswith((".py", ".py.txt")):
                    raise ValueError("A submission is a folder, a .zip or .py files.")
                files = [File((path.name,), lambda wanted: path.open("rb"))]
            else:
                files = stack.enter_context(list_files(path))
        inner = [file for file in files if file.name.lower().endswith(".zip")]
        if inner and not any(file.name.lower().endswith(".py") for file in files):
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            for index, archive in enumerate(inner[:MOST_ZIPS]):
                with reading(path / archive.name), archive.open(MOST_ZIP_BYTES) as stream:
                    copy = scratch / f"{index}.zip"
                    copy.write_bytes(stream.read(MOST_ZIP_BYTES))
                    listed = stack.enter_context(list_files(copy))
                files += [File(archive.parts + file.parts, file.open) for file in listed]
        yield files


def _choose(name: str, files: list[File]) -> File:
    # Browsers and course websites make "a1_dense (1).py" and "ann_12_34_a1_dense-2.py" of it.
    renamed = re.compile(rf"(.*_\d+_)?{name[:-3]}( ?\(\d+\)|-\d+)?\.py(\.txt)?", re.I)
    found = [file for file in files if renamed.fullmatch(file.parts[-1])]
    if not found:
        raise ValueError(f"{name} is missing.")
    depth = min(len(file.parts) for file in found)
    best, *others = (file for file in found if len(file.parts) == depth)
    for other in others:
        if _content(other) != _content(best):
            raise ValueError(f"{best.name} and {other.name} differ. Hand in only one of them.")
    return best


def _content(file: File) -> bytes:
    with reading(file.name), file.open(MOST_BYTES + 1) as stream:
        content = stream.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise ValueError(f"It is larger than the limit of {MOST_BYTES // 2**20} MiB.")
    return content
