"""A game in training or trained, with what is needed to sample from it and to go on."""

import copy
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..arguments import whole_number
from ..backend import Array, is_array, seeded_generator, to_device, to_host
from ..data import Dataset, load_data
from ..data.dataset import check_finite, name_some
from ..gan import Batch, Game
from ..layers import Layer, Sequential
from ..layers.base import call
from ..layers.tree import has_moving_statistics
from ..recipes import Plan, Recipe, build_gan, load_for, prepare
from ..recipes.units import Units, as_seen, find_units, narrowed, widened
from .calibration import calibrate
from .formats import migrate_data
from .metrics import Row
from .rehearsal import example_batch, require_fit

MOST_SAMPLE_BYTES = 16 << 30
CHUNK_VALUES = 1 << 20  # of output at a time, which bounds the activations too
CALIBRATION_SAMPLES = 512


@dataclass(eq=False, repr=False)
class Run:
    """`examples` is a small random part of the data; `load_data()` gives all of it.

    `ending` is "finished", "stopped", "diverged at step 12" or "cut off"; None during training.
    """

    gan: Any  # a Game
    settings: Plan
    examples: Dataset
    class_counts: tuple[int, ...]
    fingerprint: str
    path: Path | None = None
    step: int = 0
    seconds: float = 0.0
    history: list[Row] = field(default_factory=list)
    data: Dataset | None = None
    units: Units = field(default_factory=dict)
    ending: str | None = None
    _fitted: dict[int, dict[str, Array]] = field(default_factory=dict)
    resumed: tuple[int, ...] = ()  # the steps from which it went on

    @classmethod
    def start(cls, gan: Game, settings: Plan, data: Dataset) -> Self:
        labels, counts, examples = data.labels, [], _excerpt(data)
        if labels is not None and labels.ndim == 1:
            counts = np.bincount(labels, minlength=len(data.class_names)).tolist()
        if data.other and not data.paired:
            examples = replace(examples, other=_excerpt(data.other))
        run = cls(gan, settings, examples, tuple(counts), data.fingerprint(), data=data)
        run.units = find_units(data)
        # The highest class, since later labels go unchecked on a GPU.
        highest = int(np.flatnonzero(counts)[-1]) if counts and gan.conditional else None
        require_fit(gan, settings, as_seen(examples, run.units), highest)
        return run

    @property
    def name(self) -> str:
        return self.settings.name if isinstance(self.settings, Recipe) else "custom"

    @property
    def classes(self) -> list[int]:
        """The labels that can be asked for: none, unless the GAN is conditional on classes."""
        labels = self._labels[np.flatnonzero(self.class_counts)]
        return labels.tolist() if self.gan.conditional else []

    @cached_property
    def _labels(self) -> NDArray[np.int64]:
        return class_labels(self.examples.class_names)

    def class_indices(self, labels: Any) -> NDArray[np.int64]:
        """The places of these labels' classes in `examples.class_names`, as networks take them."""
        return class_indices(labels, self._labels)

    def class_names(self, labels: Any) -> list[str]:
        return [self.examples.class_names[k] for k in self.class_indices(labels)]

    def load_data(
        self, source: Any = None, labels: Any = None, *, progress: bool = False
    ) -> Dataset:
        """The training data, from where it was or from `source`. Changed data is refused."""
        if self.data is None or source is not None:
            if source is None and not self.examples.source:
                raise ValueError("This run's data was given as arrays: pass them again as data.")
            if source is None:
                source = self.examples.source
                if Path(source).is_absolute() and not Path(source).exists():
                    raise ValueError(
                        f"The run's data is no longer at {source}. Say where it is now with "
                        "--data, or data= in Python."
                    )
            plan = self.settings
            if isinstance(source, Dataset):  # its columns were chosen as it was read
                plan = plan.changed(columns=None, label_column=None)
            data = load_for(plan, source, labels, self.examples.is_pictures, progress)
            data = migrate_data(data, self.examples)
            if data.fingerprint() != self.fingerprint:
                raise ValueError(
                    f"This is not the data that the run trained on, or not as it was read then: "
                    f"{data!r}. To train on it from this run's weights, use train with --from."
                )
            self.data = data
        return self.data

    def sample(
        self, n: int, *, label: Any = None, seed: int = 0, truncation: float | None = None
    ) -> NDArray[Any]:
        """n samples in the data's units. `label` is a class, by number or name, or one for each."""
        size = whole_number(n, "The number of samples") * self.examples.samples[0].size
        if 4 * (size + n * self.gan.latent) > MOST_SAMPLE_BYTES:
            raise ValueError(
                f"{n:,} samples would pass the limit of {MOST_SAMPLE_BYTES >> 30} GiB."
            )
        z = self.latents(n, seed=seed, truncation=truncation)
        return self.generate(z, self.conditions(n, label=label, seed=seed))

    def latents(self, n: int, *, seed: int = 0, truncation: float | None = None) -> NDArray[Any]:
        """Noise for G. `truncation` redraws values beyond it: less variety, fewer oddities."""
        if not self.gan.latent:
            raise ValueError(
                f"{self.name} draws nothing from noise. Give it pictures to translate."
            )
        rng = np.random.default_rng(whole_number(seed, "The seed", least=0))
        z = rng.standard_normal((n, self.gan.latent), np.float32)
        if truncation is not None:
            if not truncation >= 0.05:
                raise ValueError(f"The truncation must be at least 0.05, not {truncation!r}.")
            truncation = min(truncation, 100)  # no draw gets this far, and it fits float32
            outside = np.flatnonzero(abs(z) > truncation)
            while outside.size:
                z.flat[outside] = redrawn = rng.standard_normal(outside.size, np.float32)
                outside = outside[abs(redrawn) > truncation]
        return z

    def conditions(self, n: int, *, label: Any = None, seed: int = 0) -> NDArray[Any] | None:
        """What G is told for n samples: `label` checked and repeated, or draws like the data's."""
        known, rng = self.examples.labels, np.random.default_rng([seed, 1])
        if known is None or not self.gan.conditional:
            if label is not None:
                raise ValueError("This GAN is not conditional, so it takes no label.")
            return None
        if label is None and self.classes:
            counts = np.array(self.class_counts)
            return rng.choice(self._labels, n, p=counts / counts.sum())
        if label is None:
            return known[rng.integers(len(known), size=n)]
        given = self._class_labels(label) if self.classes else _condition(label, known.dtype)
        if given.shape not in (known.shape[1:], (n, *known.shape[1:])):
            raise ValueError(
                f"Give one condition of shape {known.shape[1:]}, or {n} of them, not {given.shape}."
            )
        return np.broadcast_to(given, (n, *known.shape[1:])).copy()

    def generate(self, z: Array, label: Any = None) -> NDArray[Any]:
        """G's samples for the given latents, on the host, made a bounded number at a time."""
        z, generator = to_host(z), self.generator()
        if z.ndim != 2 or z.shape[1] != self.gan.latent:
            raise ValueError(f"Latents must have shape (n, {self.gan.latent}), not {z.shape}.")
        condition = self.conditions(len(z), label=label)
        samples = np.empty((len(z), *self.examples.sample_shape), np.float32)
        for part in self._chunks(len(z)):
            x, told = self.on_device(z[part], None if condition is None else condition[part])
            samples[part] = to_host(Sequential(generator).predict(x, told))
        return widened(samples, self.units.get("samples"))

    def classify(self, x: Any) -> NDArray[np.int64]:
        """Each sample's class, as a label of the data's if the game learnt from labels."""
        found = self._applied("classify", x, self.examples)
        return self._labels[found] if self.gan.uses_labels and self.class_counts else found

    def encode(self, x: Any) -> NDArray[Any]:
        """The latents from which `generate` draws these samples again."""
        return self._applied("encode", x, self.examples)

    def translate(self, x: Any, *, reverse: bool = False) -> NDArray[np.float32]:
        """Pictures of the data's set A as they would be in B; with `reverse`, from B to A."""
        like = self.examples if reverse else self.examples.other or self.examples
        return self._applied("translate", x, like, reverse=reverse)

    def trained(self) -> Any:
        """The game with the networks to use: the averaged ones, with fresh statistics.

        Running statistics lag behind weights that are still moving, and an average of weights
        has none of its own. So they are taken over, and G's are estimated again, on a copy.
        """
        networks = self.gan.networks | self.gan.averages
        for name, live in self.gan.networks.items():
            if live.statistics:
                networks[name] = copy.deepcopy(networks[name])
                for key, array in networks[name].statistics.items():
                    array[...] = live.statistics[key]
        if self.gan.latent and any(map(has_moving_statistics, networks["G"].walk())):
            self._fit_statistics(networks["G"])
        return self.gan.with_networks(networks)

    def generator(self) -> Layer:
        return self.trained().G

    def batch(self, n: int, *, seed: int = 0) -> Batch:
        """n of the examples, and noise, as the game's moves take them."""
        return example_batch(self.gan, as_seen(self.examples, self.units), n, seed)

    def _fit_statistics(self, G: Layer) -> None:
        def forward(n: int, seed: int) -> tuple[Array, Any]:
            z, told = self.on_device(self.latents(n, seed=seed), self.conditions(n, seed=seed))
            return call(G.forward, z, condition=told, rng=rng)

        # The last fit is used again only if G holds the same numbers, and does the same with them.
        rng, key = seeded_generator(0, self.gan.device), 0
        for array in *G.params.values(), *G.statistics.values(), forward(2, 0)[0]:
            key = zlib.crc32(np.ascontiguousarray(to_host(array)).data, key)
        if key not in self._fitted:
            rng = seeded_generator(0, self.gan.device)
            n = min(max(self.settings.batch_size, 32), CALIBRATION_SAMPLES)
            calibrate(G, (forward(n, i)[1] for i in range(-(-CALIBRATION_SAMPLES // n))))
            self._fitted = {key: {name: to_host(a).copy() for name, a in G.statistics.items()}}
        for name, array in G.statistics.items():
            array[...] = to_device(self._fitted[key][name], self.gan.device)

    def _applied(self, use: str, x: Any, like: Dataset, **options: Any) -> NDArray[Any]:
        if not hasattr(self.gan, use):
            raise ValueError(f"This run can't {use}: its game, {self.name}, has no such method.")
        data, method = as_seen(load_like(x, like), self.units), getattr(self.trained(), use)
        batches = (self.on_device(data.floats(part), None)[0] for part in self._chunks(len(data)))
        return np.concatenate([to_host(method(batch, **options)) for batch in batches])

    def _chunks(self, n: int) -> list[slice]:
        size = min(max(CHUNK_VALUES // self.examples.samples[0].size, 1), 8192)
        return [slice(start, start + size) for start in range(0, n, size)]

    def on_device(self, z: Array, condition: Array | None) -> tuple[Array, Array | None]:
        """Latents and `conditions` as the networks take them."""
        z = to_device(z.astype(self.gan.dtype, copy=False), self.gan.device)
        if condition is None:
            return z, None
        if self.class_counts:
            condition = self.class_indices(condition)
        return z, to_device(narrowed(condition, self.units.get("labels")), self.gan.device)

    def _class_labels(self, label: Any) -> NDArray[np.int64]:
        given, classes = to_host(label) if is_array(label) else np.asarray(label), self.classes
        names = self.class_names(classes)
        known: dict[Any, int] = {key: k for k in classes for key in (k, str(k))}
        known |= dict(zip(names, classes, strict=True))  # a name comes before another's number
        asked = given.ravel().tolist()
        for unknown in set(asked) - set(known):
            raise ValueError(f"There is no class {unknown!r}. Choose from: {name_some(names, 20)}.")
        return np.array([known[key] for key in asked], np.int64).reshape(given.shape)

    def __repr__(self) -> str:
        return f"<Run: {self.name}, step {self.step:,}{f', in {self.path}' if self.path else ''}>"


def _excerpt(data: Dataset) -> Dataset:
    count = min(len(data), 256 if data.is_pictures else 2048)
    return data.rows(np.random.default_rng(0).choice(len(data), count, replace=False))


def load_like(source: Any, like: Dataset) -> Dataset:
    """Samples in any form that `load_data` takes, brought to the size and channels of `like`."""
    if is_array(source) and source.shape == like.sample_shape:
        source = source[None]
    if like.is_pictures:
        height, width, channels = like.sample_shape
        data = load_data(source, size=height if height == width else None, channels=channels)
    else:
        data = load_data(source, pictures=False)
    if data.sample_shape != like.sample_shape:
        raise ValueError(f"Samples must have shape {like.sample_shape}, not {data.sample_shape}.")
    return data


def class_labels(names: Sequence[str]) -> NDArray[np.int64]:
    """Each class's label: its name, if all are named by numbers, and otherwise its place."""
    numbers = [int(name) for name in names if re.fullmatch(r"-?\d{1,18}", name)]
    return np.array(numbers if len(set(numbers)) == len(names) else range(len(names)), np.int64)


def class_indices(labels: Any, known: NDArray[np.int64]) -> NDArray[np.int64]:
    for unknown in np.setdiff1d(labels, known):
        raise ValueError(f"The label {unknown} is not a class of the data.")
    order = np.argsort(known)
    return order[np.searchsorted(known, labels, sorter=order)]


def _condition(label: Any, dtype: Any) -> NDArray[Any]:
    try:
        values = np.array(label.split(",") if isinstance(label, str) else label, dtype)
    except ValueError:
        raise ValueError(f"A condition is numbers, such as 0.3,60, not {label!r:.60}.") from None
    check_finite(np.atleast_1d(values), "condition")
    return values


def untrained(
    what: str | Recipe | Game, data: Any = None, labels: Any = None, **changes: Any
) -> Run:
    """A run at step 0 to look at or try out: of a recipe, or of a copy of a game on its data."""
    if not isinstance(what, Game):
        recipe, dataset = prepare(what, data, labels, stand_in=True, **changes)
        return Run.start(build_gan(recipe, dataset), recipe, dataset)
    if data is None:
        raise ValueError('A game of your own needs data too, such as "mnist".')
    plan = Plan().changed(**changes)
    return Run.start(copy.deepcopy(what), plan, load_for(plan, data, labels, None, False))
