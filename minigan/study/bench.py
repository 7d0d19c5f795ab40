"""Timing the step that training really runs."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..backend import backend_for, choose_device
from ..layers import Sequential
from ..layers.noise import seeded_generator
from ..layers.summary import aligned
from ..recipes import Recipe, build_gan, prepare
from ..training import Run, Stepper


@dataclass(frozen=True)
class LayerTime:
    network: str
    layer: str
    forward_ms: float
    backward_ms: float


@dataclass(frozen=True)
class Timing:
    """A step includes the data feed, augmentation and averaging. Layers are timed one by one."""

    recipe: str
    hardware: str
    step_ms: float
    layers: tuple[LayerTime, ...]

    def __str__(self) -> str:
        lines = [f"{self.recipe}: {self.step_ms:.3f} ms a step on {self.hardware}"]
        if self.layers:
            table = [("", "One batch, in ms", "forward", "backward")] + [
                (row.network, row.layer, f"{row.forward_ms:.3f}", f"{row.backward_ms:.3f}")
                for row in self.layers
            ]
            lines += [f"  {line}" for line in aligned(table, "<<>>")]
        return "\n".join(lines)


def milliseconds(
    work: Callable[[], Any], wait: Callable[[], Any], *, seconds: float = 1.5, period: int = 1
) -> float:
    """The median of five rounds, after a warm-up. A round is a whole number of periods."""

    def seconds_each(periods: int) -> float:
        start = time.perf_counter()
        for _ in range(periods * period):
            work()
        wait()
        return (time.perf_counter() - start) / (periods * period)

    seconds_each(2)  # on a GPU, the first call compiles and the second captures
    periods = max(1, int(seconds / 5 / period / seconds_each(1)))
    return 1000 * statistics.median(seconds_each(periods) for _ in range(5))


def bench(
    recipe: str | Recipe,
    data: Any = None,
    *,
    device: str = "auto",
    layers: bool = True,
    **settings: Any,
) -> Timing:
    """Time a recipe's training step and, unless `layers` is False, each layer's two passes."""
    device = choose_device(device)
    plan, dataset = prepare(recipe, data, stand_in=True, **settings)
    run, backend = (
        Run.start(build_gan(plan, dataset).to(device), plan, dataset),
        backend_for(device),
    )
    period = run.gan.penalty.every if run.gan.penalty else 1
    stepper = Stepper(run.gan, dataset, plan)
    with stepper.running(), np.errstate(all="ignore"):
        step_ms = milliseconds(stepper, backend.synchronize, period=period)
        rows = _layer_times(run) if layers else []
    return Timing(plan.name, backend.hardware(), step_ms, tuple(rows))


def _layer_times(run: Run) -> list[LayerTime]:
    device, n = run.gan.device, run.settings.batch_size
    backend, rng = backend_for(device), seeded_generator(0, device)
    x, condition = run.on_device(run.latents(n), run.conditions(n))

    def timed(work: Callable[[], Any]) -> float:
        return milliseconds(backend.replayed(work), backend.synchronize, seconds=0.02)

    rows = []
    for name, network in ("G", run.gan.generator), ("D", run.gan.discriminator):
        for link in network.links:
            alone = Sequential(link.layer)
            forward = partial(alone.forward, x, condition, rng=rng)
            x, cache = forward()
            times = timed(forward), timed(partial(alone.backward, x, cache))
            rows.append(LayerTime(name, repr(link.layer), *times))
    return rows
