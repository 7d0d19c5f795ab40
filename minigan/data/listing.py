"""The files in a folder or a zip, seen in the same way."""

import io
import os
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

from minigan.data.limits import (
    MAX_FILE_BYTES,
    MAX_FILES,
    check_compression,
    check_expansion,
    reading,
)

CLUTTER = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found")
# A folder with a file of this name is passed over, so that a run's previews never become data.
NOT_DATA_MARKER = ".not-data"


@dataclass(frozen=True, slots=True)
class File:
    parts: tuple[str, ...]  # the folders that lead to it, then its own name
    open: Callable[[int], IO[bytes]]  # takes the number of bytes wanted, or -1 for all

    @property
    def name(self) -> str:
        return "/".join(self.parts)


def existing_path(path: str | os.PathLike[str]) -> Path:
    """The absolute path of a file or folder that is there."""
    if path == "":
        raise ValueError("The path of the data is empty.")
    with reading(path):
        found = Path(path)
        found = (found.expanduser() if found.parts[:1] == ("~",) else found).absolute()
        if not (found.is_file() or found.is_dir()):
            raise ValueError("There is no such file or folder.")
    return found


@contextmanager
def list_files(path: Path) -> Iterator[list[File]]:
    """Every file but hidden ones and clutter, sorted alike on every system."""
    if path.is_dir():
        yield _sorted(_walk(path))
        return
    try:  # macOS writes names in UTF-8 without saying so
        archive = zipfile.ZipFile(path, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        archive = zipfile.ZipFile(path)
    with archive:
        check_expansion(sum(member.file_size for member in archive.infolist()), path.stat().st_size)
        yield _sorted(_members(archive))


def _sorted(files: Iterator[File]) -> list[File]:
    found = list(islice(files, MAX_FILES + 1))
    if len(found) > MAX_FILES:
        raise ValueError(f"It holds more than the limit of {MAX_FILES:,} files.")
    return sorted(found, key=lambda file: file.parts)


def is_clutter(name: str) -> bool:
    return name.startswith(".") or name in CLUTTER


def _composed(*names: str) -> tuple[str, ...]:
    """Spell accents as a keyboard does: macOS stores them apart from their letters."""
    return tuple(unicodedata.normalize("NFC", name) for name in names)


def _walk(root: Path) -> Iterator[File]:
    def fail(error: OSError) -> None:
        raise ValueError(f"{error.filename}: {error.strerror}.")

    seen = {root.resolve(), *root.resolve().parents}
    for place, folders, names in os.walk(root, onerror=fail, followlinks=True):
        here = Path(place)
        if NOT_DATA_MARKER in names and here != root:
            folders.clear()
            continue
        entering = []
        for name in sorted(folders):
            target = (here / name).resolve()
            if not is_clutter(name) and target not in seen:  # links can form a loop
                seen.add(target)
                entering.append(name)
        folders[:] = entering
        inside = here.relative_to(root).parts
        for name in names:
            if not is_clutter(name):
                yield File(_composed(*inside, name), partial(_open_file, here, name))


def _members(archive: zipfile.ZipFile) -> Iterator[File]:
    for member in archive.infolist():
        *folders, name = member.filename.replace("\\", "/").split("/")
        parts = _composed(*(folder for folder in folders if folder not in ("", ".", "..")), name)
        if name and not any(map(is_clutter, parts)):
            check_compression(member)
            yield File(parts, partial(_open_member, archive, member))


def _open_file(folder: Path, name: str, wanted: int) -> IO[bytes]:
    path = folder / name
    if not path.is_file():  # opening a pipe would wait for ever
        raise ValueError("it is a broken link, or not a regular file")
    _check_length(path.stat().st_size, wanted)
    return path.open("rb")


def _open_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, wanted: int) -> IO[bytes]:
    _check_length(member.file_size, wanted)
    with archive.open(member) as stream:
        # Asking for a number of bytes bounds memory even if the archive lies about the size.
        return io.BytesIO(stream.read(member.file_size if wanted < 0 else wanted))


def _check_length(length: int, wanted: int) -> None:
    if length == 0:
        raise ValueError("it is empty")
    if wanted < 0 and length > MAX_FILE_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_FILE_BYTES // 2**20:,} MiB")
