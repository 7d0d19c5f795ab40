"""What keeps a damaged or hostile file from using up memory or ending in a traceback."""

import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

MAX_BYTES = 16 * 2**30  # all 202,599 CelebA faces at 128x128 take 9.3 GiB
MAX_PIXELS = 128_000_000  # in one picture
MAX_FILE_BYTES = 2**30  # of one picture, or of a text file
MAX_FILES = 2_000_000
MAX_CLASSES = 100_000
MAX_EXPANSION = 300  # of a compressed file; MNIST's is 5, and a bomb's is about 1,000
HARMLESS_BYTES = 64 * 2**20  # up to here a file may expand by any factor
BLOCK_BYTES = 2**20


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(
            f"The data would take {size // 2**20:,} MiB; the limit is {MAX_BYTES // 2**20:,} MiB."
        )


def check_expansion(size: int, on_disk: int) -> None:
    """Refuse a file of `on_disk` bytes that claims to hold implausibly many."""
    if size > max(HARMLESS_BYTES, MAX_EXPANSION * on_disk):
        raise ValueError(
            f"It claims to hold {size:,} bytes in {on_disk:,}, past the limit of "
            f"{MAX_EXPANSION} to 1: it is cut short, damaged or a compression bomb."
        )


def check_compression(member: zipfile.ZipInfo) -> None:
    if member.flag_bits & 1:
        raise ValueError("It is protected by a password. Unpack it first.")
    # Python unpacks the other methods without any bound on memory.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("It uses a compression method other than deflate. Unpack it first.")


def read_values(
    stream: BufferedIOBase, shape: tuple[int, ...], dtype: DTypeLike, on_disk: int
) -> NDArray[Any]:
    """Read the rest of a stream into a new array, in blocks, so that no second copy exists."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    check_expansion(size, on_disk)
    check_size(size)
    raw = np.empty(size, np.uint8)
    for start in range(0, size, BLOCK_BYTES):
        block = raw[start : start + BLOCK_BYTES]
        if stream.readinto(block.data) < len(block):
            raise ValueError(f"It is cut short: its header promises {size:,} bytes of values.")
    if stream.read(1):  # reaching the end also verifies a compressed file's checksum
        raise ValueError(f"It holds more than the {size:,} bytes that its header promises.")
    return raw.view(dtype).reshape(shape)


class UnreadableError(ValueError):
    """A fault whose message already names the file."""


@contextmanager
def reading(path: str | PathLike[str]) -> Iterator[None]:
    """Turn every way in which reading a file can fail into a ValueError that names it."""
    try:
        yield
    except UnreadableError:
        raise
    except (EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError) as error:
        raise UnreadableError(f"{path}: It is cut short or damaged ({error}).") from error
    except MemoryError as error:
        raise UnreadableError(f"{path}: It does not fit in memory.") from error
    except OSError as error:
        raise UnreadableError(f"{path}: {error.strerror or error}.") from error
    except ValueError as error:
        raise UnreadableError(f"{path}: {error}") from error
