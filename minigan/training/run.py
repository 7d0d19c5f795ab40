"""A GAN in training or trained, with what is needed to sample from it and to go on."""

import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..backend import Array, is_array, to_device, to_host
from ..data import Dataset, load_data
from ..gan import GAN
from ..layers import BatchNorm, Sequential
from ..layers.base import whole_number
from ..layers.conditioning import checked_labels
from ..layers.noise import seeded_generator
from ..recipes import Plan, Recipe
from .metrics import Row

MOST_SAMPLE_BYTES = 16 << 30
CHUNK_VALUES = 1 << 20  # of output at a time, which bounds the activations too
CALIBRATION_SAMPLES = 512
MOST_ACTIVATIONS = 1 << 32


@dataclass(eq=False, repr=False)
class Run:
    """`examples` is a small random part of the data; `load_data()` gives all of it."""

    gan: GAN
    settings: Plan
    examples: Dataset
    class_counts: tuple[int, ...]
    fingerprint: str
    path: Path | None = None
    step: int = 0
    seconds: float = 0.0
    history: list[Row] = field(default_factory=list)
    data: Dataset | None = None
    _calibrated: tuple[Any, Sequential] | None = None

    @classmethod
    def start(cls, gan: GAN, settings: Plan, data: Dataset) -> Self:
        count = min(len(data), 256 if data.is_pictures else 2048)
        chosen = np.random.default_rng(0).choice(len(data), count, replace=False)
        labels, counts = data.labels, []
        if labels is not None and labels.ndim == 1:
            counts = np.bincount(labels, minlength=len(data.class_names)).tolist()
        labels = None if labels is None else labels[chosen]
        examples = Dataset(
            data.samples[chosen], labels, data.class_names, (), data.toy, data.source
        )
        run = cls(gan, settings, examples, tuple(counts), data.fingerprint(), data=data)
        run._check_networks()
        return run

    @property
    def name(self) -> str:
        return self.settings.name if isinstance(self.settings, Recipe) else "custom"

    @property
    def classes(self) -> list[int]:
        """The labels that can be asked for: none, unless the GAN is conditional on classes."""
        return [k for k, count in enumerate(self.class_counts) if count and self.gan.conditional]

    def load_data(
        self, source: Any = None, labels: Any = None, *, progress: bool = False
    ) -> Dataset:
        """The training data, from where it was or from `source`. Changed data is refused."""
        if self.data is None or source is not None:
            if source is None and not self.examples.source:
                raise ValueError("This run's data was given as arrays: pass them again as data.")
            size, channels = (getattr(self.settings, name, None) for name in ("size", "channels"))
            if source is None:
                source = self.examples.source
                if Path(source).is_absolute() and not Path(source).exists():
                    raise ValueError(
                        f"The run's data is no longer at {source}. Say where it is now with "
                        "--data, or data= in Python."
                    )
            data = load_data(source, labels, size=size, channels=channels, progress=progress)
            if data.fingerprint() != self.fingerprint:
                raise ValueError(f"This is not the data that the run trained on: {data!r}.")
            self.data = data
        return self.data

    def sample(
        self, n: int, *, label: Any = None, seed: int = 0, truncation: float | None = None
    ) -> NDArray[np.float32]:
        """n samples as G gives them. `label` is a class, by number or name, or one for each."""
        size = whole_number(n, "The number of samples") * self.examples.samples[0].size
        if 4 * (size + n * self.gan.latent) > MOST_SAMPLE_BYTES:
            raise ValueError(
                f"{n:,} samples would pass the limit of {MOST_SAMPLE_BYTES >> 30} GiB."
            )
        z = self.latents(n, seed=seed, truncation=truncation)
        return self.generate(z, self.conditions(n, label=label, seed=seed))

    def latents(self, n: int, *, seed: int = 0, truncation: float | None = None) -> NDArray[Any]:
        """Noise for G. `truncation` redraws values beyond it: less variety, fewer oddities."""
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
            return rng.choice(len(counts), n, p=counts / counts.sum())
        if label is None:
            return known[rng.integers(len(known), size=n)]
        given = self._class_numbers(label) if self.classes else np.asarray(label, np.float32)
        if given.shape not in (known.shape[1:], (n, *known.shape[1:])):
            raise ValueError(
                f"Give one condition of shape {known.shape[1:]}, or {n} of them, not {given.shape}."
            )
        return np.broadcast_to(given, (n, *known.shape[1:])).copy()

    def generate(self, z: Array, label: Any = None) -> NDArray[np.float32]:
        """G's samples for the given latents, on the host, made a bounded number at a time."""
        z, generator = to_host(z), self.generator()
        if z.ndim != 2 or z.shape[1] != self.gan.latent:
            raise ValueError(f"Latents must have shape (n, {self.gan.latent}), not {z.shape}.")
        condition = self.conditions(len(z), label=label)
        samples = np.empty((len(z), *self.examples.sample_shape), np.float32)
        chunk = min(max(CHUNK_VALUES // self.examples.samples[0].size, 1), 8192)
        for start in range(0, len(z), chunk):
            part = slice(start, start + chunk)
            inputs = self.on_device(z[part], None if condition is None else condition[part])
            samples[part] = to_host(generator.predict(*inputs))
        return samples

    def generator(self) -> Sequential:
        """The network to sample from: the averaged G if there is one, with fresh statistics.

        Running statistics lag behind weights that are still moving, and an average of weights
        has none of its own, so they are estimated again, on a copy.
        """
        gan = self.gan
        source = gan.generator if gan.average is None else gan.average
        if not source.statistics:
            return source
        key = self.step, gan.generator.version
        if self._calibrated is None or self._calibrated[0] != key:
            network = copy.deepcopy(source)
            rng = seeded_generator(0, gan.device)
            batch = min(max(self.settings.batch_size, 32), CALIBRATION_SAMPLES)
            for i in range(-(-CALIBRATION_SAMPLES // batch)):
                for layer in network.walk():
                    if isinstance(layer, BatchNorm):
                        layer.momentum = i / (i + 1)  # a plain mean over the batches
                inputs = self.on_device(self.latents(batch, seed=i), self.conditions(batch, seed=i))
                network.update_statistics(network.forward(*inputs, rng=rng)[1])
            self._calibrated = key, network
        return self._calibrated[1]

    def on_device(self, z: Array, condition: Array | None) -> tuple[Array, Array | None]:
        device = self.gan.device
        z = to_device(z.astype(self.gan.dtype, copy=False), device)
        return z, None if condition is None else to_device(condition, device)

    def _class_numbers(self, label: Any) -> NDArray[Any]:
        given, names = to_host(label) if is_array(label) else np.asarray(label), {}
        if given.dtype.kind == "U":  # a class's name comes before another's number
            names = {str(k): k for k in self.classes}
            names |= {self.examples.class_names[k]: k for k in self.classes}
            for unknown in set(given.flat) - set(names):
                choices = ", ".join(self.examples.class_names[k] for k in self.classes[:20])
                raise ValueError(f"There is no class {str(unknown)!r}. Choose from: {choices}.")
            given = np.array([names[name] for name in given.flat]).reshape(given.shape)
        numbers = checked_labels(given.ravel(), len(self.class_counts))
        for empty in np.setdiff1d(numbers, self.classes):
            raise ValueError(f"The training data had no sample of class {empty}.")
        return numbers.reshape(given.shape)

    def _check_networks(self) -> None:
        """Refuse, before anything is written, what would fail or mislead in the first step."""
        gan, shape = self.gan, self.examples.sample_shape
        if gan.conditional and self.examples.labels is None:
            raise ValueError("The networks are conditional, but the data has no labels.")
        if self.settings.flip and not self.examples.is_pictures:
            raise ValueError("Only pictures can be flipped, and the data is points.")
        if gan.conditional:  # the highest class, since later labels go unchecked in a replay
            label = self.classes[-1] if self.classes else None
        x, condition = self.on_device(
            self.latents(2), self.conditions(2, label=label) if gan.conditional else None
        )
        values = (gan.d_steps + 1) * self.settings.batch_size * gan.latent  # the noise
        for name, network, wanted in ("G", gan.generator, shape), ("D", gan.discriminator, (1,)):
            for link in network.links:
                x = Sequential(link.layer).predict(x, condition)
                values += x.size // 2 * self.settings.batch_size
            if x.shape[1:] != wanted:
                raise ValueError(f"{name} must give samples of shape {wanted}, not {x.shape[1:]}.")
        if values > MOST_ACTIVATIONS:
            raise ValueError(
                f"A batch of {self.settings.batch_size:,} would need {values >> 28:,} GiB of "
                f"activations, and the limit is {MOST_ACTIVATIONS >> 28}. Use a smaller batch."
            )

    def rehearse(self) -> None:
        """Raise what the first step would, by both passes on a tiny batch. Nothing changes."""
        n, rng = min(self.settings.batch_size, 2), seeded_generator(0, self.gan.device)
        x, condition = self.on_device(self.latents(n), self.conditions(n))
        with np.errstate(all="ignore"):
            for network in self.gan.generator, self.gan.discriminator:
                x, cache = network.forward(x, condition, rng=rng)
                network.backward(x, cache, need_dx=network is self.gan.discriminator)

    def __repr__(self) -> str:
        return f"<Run: {self.name}, step {self.step:,}{f', in {self.path}' if self.path else ''}>"
