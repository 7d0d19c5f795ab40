"""The process in which a student's code runs: `python -m minigan.course.worker JOB RESULT`.

It is given inputs and sends back what the code returned. Expected values, the course's seed and
the marks stay with the marker.
"""

import copy
import importlib.util
import io
import os
import random
import sys
import threading
import traceback
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from . import lent, wire
from .exercise import Answer, Results, WrongForm
from .exercises import EXERCISES
from .exercises.own import run_function
from .limits import Limits
from .shortcuts import Watch

MOST_VALUES = 100_000  # in one result


def answer(path: Path, name: str, cases: list[dict[str, Any]]) -> dict[str, Any]:
    """Run a file on every case. The report has "answers", or a "problem" that voids them all."""
    exercise = EXERCISES.get(name)
    run = exercise.run if exercise else partial(run_function, name)
    needs, may_call = (exercise.needs, exercise.may_call) if exercise else ((), ())
    sys.modules.update({name: _lend(path.with_stem(name)) for name in needs})
    try:
        module = _load(path, path.stem)
    except MemoryError:
        raise
    except BaseException as error:
        return {"problem": explain(error, path.parent)}
    watch = Watch(path.parent, (*may_call, *[lent.__name__] * bool(needs)))
    answers = [_one_case(run, module, values, watch) for values in cases]
    if shortcut := watch.shortcut():
        return {"problem": f"This answer earns nothing. {shortcut}"}
    return {"answers": answers}


def _lend(path: Path) -> ModuleType:
    """The library's function in place of the student's. Any other name still comes from theirs."""
    theirs = cache(partial(_load, path, f"own_{path.stem}"))

    def other(name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(theirs(), name)

    module, function = ModuleType(path.stem), lent.NAMES[path.stem]
    vars(module).update({function: getattr(lent, function), "__getattr__": other})
    return module


def _load(path: Path, name: str) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _one_case(
    run: Callable[..., Results], module: ModuleType, values: dict[str, Any], watch: Watch
) -> Answer:
    given, results, broken, problem = copy.deepcopy(values), {}, [], ""
    try:
        with np.errstate(all="ignore"), watch.one_case():
            for item in run(module, **given):
                if isinstance(item, str):
                    broken.append(item)
                else:
                    results[item[0]] = _plain(item[1])
    except MemoryError:
        raise
    except BaseException as error:
        problem = explain(error, Path(watch.folder))
    for name, value in values.items():
        if isinstance(value, np.ndarray) and not np.array_equal(value, given[name]):
            broken.append(f"Your code changed {name} in place, and its caller still needs it.")
    return Answer(results, broken, problem)


def _plain(value: Any) -> Any:
    """A copy as an array, or a few words on what it is instead."""
    if isinstance(value, str):
        return value[:2000]
    try:
        array = np.asarray(value)
    except (ValueError, TypeError):
        array = np.array(None)
    if array.dtype.kind not in "biuf":
        return (
            "None" if value is None else f"a {type(value).__name__}, not an array of real numbers"
        )
    return array.astype(float) if array.size <= MOST_VALUES else f"of shape {array.shape}"


def explain(error: BaseException, folder: Path) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if Path(frame.filename).parent == folder]
    where = f"Line {ours[-1].lineno} of {Path(ours[-1].filename).name}" if ours else "Your code"
    match error:
        case SyntaxError():
            where = f"line {error.lineno} of " if error.lineno else ""
            encoding = any(word in error.msg for word in ("utf-8", "null bytes", "encoding"))
            return f"Syntax error in {where}{Path(error.filename or 'the file').name}: " + (
                "it is not UTF-8 text. Save it as UTF-8." if encoding else f"{error.msg}."
            )
        case NotImplementedError() if ours and frames[-1] is ours[-1]:
            return f"Not written yet: {ours[-1].name}, in line {ours[-1].lineno}."
        case SystemExit():
            return f"{where} calls exit(), which ends the program before it has answered."
        case EOFError():
            return f"{where} calls input(), and nobody is there to type."
        case WrongForm():
            return str(error)
    message = str(error).replace(f"{folder}{os.sep}", "").strip()[:300]
    return f"{where} raised {type(error).__name__}: {message}"


class _Sink(io.TextIOWrapper):
    """Takes any amount of printing, and keeps none of it."""

    used = False

    def write(self, text: str) -> int:
        self.used = True
        return len(text)


def main(job_path: str, result_path: str) -> None:
    job, once, sink = wire.read(Path(job_path)), threading.Lock(), _Sink(sys.stdout.buffer)
    path = Path(job["path"])

    def finish(report: dict[str, Any]) -> None:
        with once:
            Path(result_path).write_text(wire.dumps(report | {"printed": sink.used}), "utf-8")
            os._exit(0)  # a student's threads must not keep the process alive

    random.seed(0)
    np.random.seed(0)  # noqa: NPY002  (a student's code may use it, and must get the same marks)
    sys.stdout = sys.stderr = sink
    sys.path.append(str(path.parent))  # last, so that a file called random.py hides nothing
    limits = Limits(job["seconds"], job["megabytes"], lambda limit: finish({"limit": limit}))
    Path(job_path).unlink()  # tells the marker that whatever happens next is the student's doing
    try:
        report = answer(path, job["name"], job["cases"])
    except MemoryError:
        report = {"limit": "memory"}
    else:
        limits.check()
    finish(report)


if __name__ == "__main__":
    main(*sys.argv[1:])
