"""A teacher's own exercise: one function, with its cases below a line `# marking`."""

import runpy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from .. import markup, wire
from ..exercise import Case, Exercise, Results


def run_function(name: str, module: Any, /, **values: Any) -> Results:
    result = getattr(module, name)(**values)
    if isinstance(result, Mapping):
        yield from ((str(key), value) for key, value in result.items())
    elif isinstance(result, tuple):
        yield from ((f"result {index + 1}", value) for index, value in enumerate(result))
    else:
        yield "the result", result


@dataclass(frozen=True, kw_only=True)
class Own(Exercise):
    """With the teacher's `source`, or else with only the `practice` results that it once gave."""

    source: str = ""
    practice: list[dict[str, Any]] | None = None

    def text(self, *, solved: bool, student: str | None = None) -> str:
        if not self.source:
            raise ValueError(f"own/{self.file} is missing: start from the teacher's copy.")
        return (markup.solution if solved else markup.starter)(self.source)

    def expected(self, reference: Any, cases: list[Case]) -> list[dict[str, Any]]:
        return self.practice or super().expected(reference, cases)

    def practice_text(self, seed: int) -> str:
        """What lets students mark themselves without being given the solution."""
        cases = self.draw(seed)
        pairs = zip(
            (case.values for case in cases), self.expected(self.reference, cases), strict=True
        )
        return wire.dumps(list(pairs))


def load_own(folder: Path, name: str, points: float, *, trusted: bool) -> Own | None:
    """`folder/aN_name.py` is run only if it is `trusted`, that is, known to be the teacher's."""
    for suffix in (".py", ".json") if trusted else (".json",):
        for assignment in range(1, 5):
            path = folder / f"a{assignment}_{name}{suffix}"
            if path.is_file():
                run = partial(run_function, name)
                make = partial(Own, name=name, assignment=assignment, points=points, run=run)
                try:
                    return (
                        _from_source(make, path) if suffix == ".py" else _from_practice(make, path)
                    )
                except Exception as error:
                    raise ValueError(f"{path}: {type(error).__name__}: {error}") from error
    return None


def _from_source(make: Callable[..., Own], path: Path) -> Own:
    source, defined = path.read_text(encoding="utf-8-sig"), runpy.run_path(str(path))
    if "cases" not in defined or "def cases" in markup.starter(source):
        raise ValueError("It needs a function cases(rng), below a line `# marking`.")

    def cases(rng: np.random.Generator) -> list[Case]:
        # Through the wire, so that the solution is given just what a student's code is given.
        return [Case(wire.loads(wire.dumps(dict(values)))) for values in defined["cases"](rng)]

    own = make(cases=cases, reference=SimpleNamespace(**defined), source=source)
    expected = own.expected(own.reference, own.draw(0))
    results = [value for results in expected for value in results.values()]
    if not results or not all(r.dtype.kind in "biuf" and np.isfinite(r).all() for r in results):
        raise ValueError("It needs at least one case, and results that are all finite numbers.")
    return own


def _from_practice(make: Callable[..., Own], path: Path) -> Own:
    values, expected = zip(*wire.read(path), strict=True)
    return make(cases=lambda rng: map(Case, values), practice=list(expected))
