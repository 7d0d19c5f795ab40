"""`trace` and its result."""

import json
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...backend import Array, is_array, to_device
from ...gan import GAN, discriminator_step, generator_step
from ...layers.base import whole_number
from ...layers.noise import seeded_generator
from ...recipes import RECIPES, Recipe, build_gan, prepare
from ...training import Run, load_run
from ...training.store import SETTINGS
from . import pencil, tables
from .figure import plot_steps
from .recorder import Recorder
from .records import StepTrace

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TINY = 150  # weights and activations in a step, up to which every number is shown
MOST_BATCH = 4096


@dataclass(eq=False, repr=False)
class Trace:
    """D's step `d`, then G's step `g`. Print it, or leave it as a notebook cell's value."""

    title: str
    d: StepTrace
    g: StepTrace

    @property
    def fake(self) -> NDArray[Any]:
        """The samples of G's step."""
        return self.g.through("G")[-1].y

    @property
    def dfake(self) -> NDArray[Any]:
        """dL/d(fake), as G received it."""
        return self.g.through("G")[-1].dy

    @property
    def is_tiny(self) -> bool:
        return max(pencil.count(self.d), pencil.count(self.g)) <= TINY

    def table(self) -> str:
        parts = self.title, tables.as_text(self.d), tables.as_text(self.g), "\n".join(tables.LEGEND)
        return "\n\n".join(parts)

    def numbers(self) -> str:
        """Every weight, activation and gradient, however many there are."""
        return f"{pencil.every_number(self.d)}\n\n{pencil.every_number(self.g)}"

    def to_dict(self) -> dict[str, Any]:
        return {
            "title": self.title,
            "batch_size": self.d.batch_size,
            "discriminator_step": tables.describe(self.d),
            "generator_step": tables.describe(self.g),
        }

    def to_json(self) -> str:
        """`to_dict` in strict JSON, where a number that is not finite is null."""
        finite = json.loads(json.dumps(self.to_dict()), parse_constant=lambda name: None)
        return json.dumps(finite, indent=2)

    def figure(self) -> "Figure":
        return plot_steps(self.title, [self.d, self.g])

    def __repr__(self) -> str:
        return f"{self.table()}\n\n{self.numbers()}" if self.is_tiny else self.table()

    def _repr_html_(self) -> str:
        legend = "<br>".join(map(escape, tables.LEGEND))
        numbers = f"<pre>{escape(self.numbers())}</pre>" if self.is_tiny else ""
        steps = tables.as_html(self.d) + tables.as_html(self.g)
        return f"<h3>{escape(self.title)}</h3>{steps}<p><small>{legend}</small></p>{numbers}"


def trace(
    what: str | PathLike[str] | Recipe | Run | GAN,
    real: Array | None = None,
    z: Array | None = None,
    condition: Array | None = None,
    *,
    batch_size: int | None = None,
    seed: int = 0,
    d_step: Callable[..., Any] = discriminator_step,
    g_step: Callable[..., Any] = generator_step,
    **settings: Any,
) -> Trace:
    """Run D's step and then G's on a copy of the networks, and record all that passes.

    `what` is a recipe (`data` and other `settings` change it), a run or its folder, or a GAN, which
    needs `real`. A given `z` serves both steps; otherwise each gets fresh noise. Your own `d_step`
    and `g_step` are called as `discriminator_step` and `generator_step` are. A recipe that needs
    pictures and is given none gets random ones.
    """
    seed = whole_number(seed, "The seed", least=0)
    source = _open(what, seed, settings)
    gan = source.gan if isinstance(source, Run) else source
    if real is None:
        if not isinstance(source, Run):
            raise ValueError("Tracing a GAN needs a batch of real samples: trace(gan, real).")
        n = len(z) if z is not None else batch_size
        real, labels = _examples(source, source.settings.batch_size if n is None else n, seed)
        condition = labels if condition is None else condition
    elif batch_size not in (None, len(real)):
        raise ValueError(f"batch_size is {batch_size}, but {len(real)} real samples were given.")

    real = _beside(gan, real)
    if real.ndim < 2 or not len(real):
        raise ValueError(f"real must be a batch, such as (samples, features), not {real.shape}.")
    noise = np.random.default_rng(seed).standard_normal((2, len(real), gan.latent))
    d_z, g_z = (_beside(gan, drawn if z is None else z) for drawn in noise)
    if d_z.shape != noise.shape[1:]:
        raise ValueError(f"z must have shape {noise.shape[1:]}, not {d_z.shape}.")
    if condition is not None:
        condition = to_device(condition, gan.device)
    rng = seeded_generator(seed, gan.device)

    with closing(Recorder(gan, real)) as recorder:
        d = recorder.record("D", lambda copy: d_step(copy, real, d_z, condition, rng=rng))
        g = recorder.record("G", lambda copy: g_step(copy, g_z, condition, real=real, rng=rng))
    return Trace(f"{_name(source)}: {type(gan.objective).__name__} loss, batch {len(real)}", d, g)


def _open(what: Any, seed: int, settings: dict[str, Any]) -> Run | GAN:
    if isinstance(what, str) and what not in RECIPES and not Path(what).exists():
        names = ", ".join(RECIPES)
        raise ValueError(f"{what!r} is neither a run's folder nor one of the recipes: {names}.")
    named = isinstance(what, str) and what in RECIPES and not Path(what, SETTINGS).is_file()
    if named or isinstance(what, Recipe):
        recipe, data = prepare(what, stand_in=True, seed=seed, **settings)
        return Run.start(build_gan(recipe, data), recipe, data)
    if settings:
        raise ValueError(f"Only a recipe's settings can be changed: {', '.join(settings)}.")
    if isinstance(what, str | PathLike):
        return load_run(Path(what))
    if not isinstance(what, Run | GAN):
        raise ValueError(f"trace takes a recipe, a run or a GAN, not a {type(what).__name__}.")
    return what


def _examples(run: Run, n: int, seed: int) -> tuple[NDArray[Any], NDArray[Any] | None]:
    if whole_number(n, "batch_size") > MOST_BATCH:
        raise ValueError(f"A trace keeps every array: give a batch_size of at most {MOST_BATCH:,}.")
    examples = run.examples
    rows = np.resize(np.random.default_rng(seed).permutation(len(examples)), n)
    labels = examples.labels if run.gan.conditional else None
    return examples.floats(rows), None if labels is None else labels[rows]


def _beside(gan: GAN, values: Any) -> Array:
    array = values if is_array(values) else np.asarray(values)
    if array.dtype == np.uint8:
        raise ValueError("Pictures must be floats in [-1, 1], as Dataset.floats(rows) gives them.")
    return to_device(array, gan.device).astype(gan.dtype)


def _name(source: Run | GAN) -> str:
    if isinstance(source, GAN):
        return "GAN"
    return f"{source.name} at step {source.step:,}" if source.step else f"{source.name}, untrained"
