"""What an exercise is: a file to write, cases to run it on, and a reference to compare it with."""

import copy
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ..backend import Array
from . import markup

# A run yields each result with its name, and a sentence for each rule that it saw broken.
Results = Iterator[tuple[str, Any] | str]


class Case(NamedTuple):
    """Cases go from small to large, and each adds one difficulty, which its hint points at."""

    values: dict[str, Any]
    hint: str = ""


class Answer(NamedTuple):
    """What some code gave for one case."""

    results: dict[str, Any]  # an array for each name, or a text if it was not numbers
    broken_rules: list[str]
    error: str = ""


class Verdict(NamedTuple):
    share: float
    lines: list[str]


@dataclass(frozen=True, kw_only=True)
class Exercise:
    name: str
    assignment: int
    points: float
    cases: Callable[[np.random.Generator], Iterable[Case]]
    run: Callable[..., Results]  # run(module, **case.values)
    reference: Any = None  # the library, dressed as the student's module
    hints: Mapping[str, str] = field(default_factory=dict)  # by the name of a result
    may_call: tuple[str, ...] = ()  # the modules of minigan that an answer is allowed
    needs: tuple[str, ...] = ()  # files that it imports, and is lent correct versions of

    @property
    def file(self) -> str:
        return f"a{self.assignment}_{self.name}.py"

    def text(self, *, solved: bool, student: str | None = None) -> str:
        return (markup.solution if solved else markup.starter)(markup.source(self.file))

    def draw(self, seed: int) -> list[Case]:
        return list(self.cases(np.random.default_rng([seed, zlib.crc32(self.name.encode())])))

    def judge(self, seed: int, answers: list[Answer], submitted: str) -> Verdict:
        from .feedback import compare  # it needs the types above

        cases = self.draw(seed)
        return compare(cases, answers, self.expected(self.reference, cases), self.hints)

    def expected(self, reference: Any, cases: list[Case]) -> list[dict[str, Any]]:
        runs = (self.run(reference, **copy.deepcopy(case.values)) for case in cases)
        return [{r[0]: np.array(r[1]) for r in run if not isinstance(r, str)} for run in runs]


def numbers(rng: np.random.Generator, *shape: int) -> Array:
    """Short enough to check by hand, of both signs, and away from ReLU's kink."""
    size = rng.integers(11, 190, shape) / 100
    signs = rng.permutation(np.resize([-1.0, 1.0], size.size)).reshape(shape)
    return np.where(size == 1, 1.5, size) * signs


def sizes(rng: np.random.Generator, count: int) -> list[int]:
    """Sizes that all differ, so that no two axes can be mistaken for each other."""
    return rng.permutation(np.arange(2, count + 4))[:count].tolist()


def returned(value: Any, *names: str) -> Any:
    """`value`, if it is a tuple of as many things as there are names."""
    if not isinstance(value, tuple | list) or len(value) != len(names):
        kind = f"{len(value)} things" if isinstance(value, tuple) else "one thing"
        kind = "nothing" if value is None else kind
        raise WrongForm(f"Your code should return ({', '.join(names)}), but returned {kind}.")
    return value


def gradient(grads: Any, name: str) -> Any:
    if not isinstance(grads, Mapping) or name not in grads:
        raise WrongForm(f'The gradients should be a dictionary with the key "{name}".')
    return grads[name]


class WrongForm(Exception):
    pass


def both_passes(
    layer: Any, x: Array, dy: Array, *extra: Any, of: str = "", **params: Array
) -> Results:
    """Run a layer, the student's or the library's, with these parameters."""
    for name, value in params.items():
        setattr(layer, name, value)
    y, cache = returned(layer.forward(x, *extra), "y", "cache")
    yield f"{of}y", y
    dx, grads = returned(layer.backward(dy, cache), "dx", "grads")
    yield f"{of}dx", dx
    for name in params:
        yield f"{of}d{name}", gradient(grads, name)
    if not isinstance(grads, Mapping):
        raise WrongForm("A layer with no parameters should return (dx, {}).")

    first = copy.deepcopy([dx, *grads.values()])
    cache = layer.forward(x, *extra)[1]
    layer.forward(0.3 - x[::-1], *(labels[::-1] for labels in extra))
    dx, grads = layer.backward(dy, cache)
    if not all(map(_same, first, [dx, *grads.values()])):
        yield (
            "backward gave another result after a second forward pass. Keep what it needs in the "
            "cache, not on self: D runs on real and fake batches before either goes backward."
        )


def _same(a: Any, b: Any) -> bool:
    return np.shape(a) == np.shape(b) and np.allclose(a, b, equal_nan=True)


def matches(got: Any, expected: Array) -> bool:
    """Equal but for rounding, float32's included. One number may come in any shape."""
    if not isinstance(got, np.ndarray):
        return False
    if got.shape != expected.shape and not (expected.ndim == 0 and got.size == 1):
        return False
    return bool(np.all(abs(got - expected) <= tolerance(expected)))


def tolerance(expected: Array) -> Array:
    size = abs(expected.astype(float))
    return 1e-5 * size + 1e-6 * size.max(initial=0) + 1e-7
