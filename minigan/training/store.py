"""The run folder, as described in docs/run-folder.md. Nothing in it is pickled."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from ..backend import choose_device, to_device, to_host
from ..data import NOT_DATA_MARKER, TOYS, Dataset, read_arrays
from ..gan import GAN
from ..recipes import Plan, Recipe, build_gan
from .files import atomic_write, require_empty
from .metrics import read_log
from .run import Run

FORMAT = 1
SETTINGS, CHECKPOINT, EXAMPLES, LOG = (
    "settings.json",
    "checkpoint.npz",
    "examples.npz",
    "metrics.csv",
)
MOST_SETTINGS_BYTES = 1 << 24


def create_folder(path: Path) -> None:
    """Claim a folder that is new or empty."""
    taken = ValueError(
        f"{path} is already a run, and was left as it is. Choose another folder, or continue it "
        f'with: minigan resume "{path}"'
    )
    if (path / NOT_DATA_MARKER).exists():
        raise taken
    require_empty(path)
    path.mkdir(parents=True, exist_ok=True)
    try:
        (path / NOT_DATA_MARKER).touch(exist_ok=False)  # of two processes, only one can do this
    except FileExistsError:
        raise taken from None


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other processes from training in this folder. The lock goes when a process dies."""
    try:
        lock = FileLock(path / ".lock", timeout=0).acquire()
    except Timeout:
        raise ValueError(f"Another process is training in {path}.") from None
    with lock:
        yield


def save_settings(run: Run, folder: Path) -> None:
    examples = run.examples
    content = {
        "format": FORMAT,
        "built_by": "recipe" if isinstance(run.settings, Recipe) else "user",
        "settings": asdict(run.settings),
        "data": {
            "source": examples.source,
            "fingerprint": run.fingerprint,
            "toy": examples.toy.name if examples.toy else None,
            "class_names": examples.class_names,
            "class_counts": run.class_counts,
        },
    }
    if not (folder / EXAMPLES).exists():
        labels = {} if examples.labels is None else {"labels": examples.labels}
        _save_arrays(folder / EXAMPLES, {"samples": examples.samples} | labels)
    with atomic_write(folder / SETTINGS) as file:
        file.write(json.dumps(content, indent=2).encode() + b"\n")


def save_checkpoint(run: Run, folder: Path) -> None:
    arrays = {name: to_host(array) for name, array in run.gan.state().items()}
    header = {"format": FORMAT, "step": run.step, "seconds": run.seconds}
    _save_arrays(folder / CHECKPOINT, header | arrays)


def load_run(path: str | Path, *, gan: GAN | None = None, device: str = "cpu") -> Run:
    """Open a run at its last checkpoint. For networks of your own, build them again as `gan`."""
    folder = Path(path)
    settings, examples, counts, fingerprint = _read_description(folder)
    if gan is None:
        if not isinstance(settings, Recipe):
            raise ValueError(
                f"{folder} has networks that were built in Python. Build them again there, and "
                "call minigan.load_run(path, gan=gan)."
            )
        gan = build_gan(settings, examples)
    elif not isinstance(gan, GAN):
        raise ValueError("gan must be a GAN, as in GAN(generator, discriminator, latent=...).")
    step, seconds = _restore(gan, folder / CHECKPOINT)
    gan.to(choose_device(device))
    history = read_log(folder / LOG, step)
    return Run(gan, settings, examples, counts, fingerprint, folder, step, seconds, history)


def as_run(source: Run | str | PathLike[str]) -> Run:
    if not isinstance(source, Run | str | PathLike):
        raise ValueError(f"Give each run, or its folder, as an argument: got {source!r:.60}.")
    return source if isinstance(source, Run) else load_run(Path(source))


def require_run(folder: Path) -> None:
    if not (folder / SETTINGS).is_file():
        why = f"it has no {SETTINGS}" if folder.exists() else "there is no such folder"
        raise ValueError(f"{folder} is not a run: {why}.")


def _save_arrays(path: Path, arrays: dict[str, Any]) -> None:
    with atomic_write(path) as file:
        np.savez(file, **arrays)


def _check_format(found: Any, path: Path) -> None:
    if found != FORMAT:
        raise NewerFormatError(
            f"{path} is in format {found!s:.20}, and this minigan reads format {FORMAT}. "
            "Upgrade minigan."
        )


class NewerFormatError(ValueError):
    pass


def _read_description(folder: Path) -> tuple[Plan, Dataset, tuple[int, ...], str]:
    require_run(folder)
    path = folder / SETTINGS
    try:
        if path.stat().st_size > MOST_SETTINGS_BYTES:
            raise ValueError("it is too large")
        content = json.loads(path.read_bytes())
        _check_format(content["format"], path)
        blank = {"recipe": Recipe, "user": Plan}[content["built_by"]]()
        settings, data = blank.changed(**content["settings"]), content["data"]
        names, counts = tuple(map(str, data["class_names"])), tuple(map(int, data["class_counts"]))
        arrays = read_arrays(folder / EXAMPLES)
        toy = None if data["toy"] is None else TOYS[data["toy"]]
        examples = Dataset(
            arrays["samples"], arrays.get("labels"), names, (), toy, str(data["source"])
        )
        if counts and (len(counts) != len(names) or min(counts) < 0 or not 0 < sum(counts) < 2**53):
            raise ValueError("the classes' counts don't match their names")
        return settings, examples, counts, str(data["fingerprint"])
    except NewerFormatError:
        raise
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise ValueError(f"The run in {folder} is damaged: {cause}") from error


def _restore(gan: GAN, path: Path) -> tuple[int, float]:
    saved, state = read_arrays(path), gan.state()
    header = [saved.pop(name, None) for name in ("format", "step", "seconds")]
    numbers = [
        a.item() for a in header if a is not None and a.shape == () and a.dtype.kind in "iuf"
    ]
    if numbers:
        _check_format(numbers[0], path)
    if len(numbers) < 3 or not (type(numbers[1]) is int and 0 <= numbers[1] < 2**53):
        raise ValueError(f"{path} is not a minigan checkpoint.")
    for name in sorted(saved.keys() | state.keys()):
        found, wanted = (part[name].shape if name in part else "nothing" for part in (saved, state))
        if found != wanted:
            raise ValueError(
                f"{path} does not fit the GAN: it has {found} for {name}, not {wanted}."
            )
        if saved[name].dtype.kind not in "biuf" or not np.isfinite(saved[name]).all():
            raise ValueError(f"{path} is damaged: {name} does not hold finite numbers.")
    for name, array in state.items():
        array[...] = to_device(saved[name].astype(array.dtype, copy=False), gan.device)
    for network in gan.networks.values():
        network.version += 1
    return numbers[1], float(numbers[2])
