"""`check_steps`: every layer may be right, and a step still send a network the wrong gradient."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...backend import Array, to_device
from ...gan import GAN, discriminator_step, generator_step
from ...layers import Grads
from ...layers.noise import seeded_generator
from .copies import SMALL_BATCH, as_float64, first_changed, snapshot, unsettle
from .differences import LARGE, CheckResult, Effort, compare, require_shape, usual_points

Step = Callable[..., Any]
STATE_OF = {
    "D": ("discriminator/", "d_optimizer/"),
    "G": ("generator/", "g_optimizer/", "average/"),
}


def check_steps(
    gan: GAN,
    real: Array,
    condition: Array | None = None,
    *,
    d_step: Step | None = discriminator_step,
    g_step: Step | None = generator_step,
    tolerance: float = 1e-6,
    points: int | None = None,
    seed: int = 0,
) -> CheckResult:
    """Check the gradients that each step hands to its optimiser, on a float64 copy of the GAN.

    They must be those of the loss, plus the penalty, that the step returns, and the step must
    leave the other network alone. `d_step` and `g_step` are called as `discriminator_step` and
    `generator_step` are; None leaves one out. The other options are those of `check_gradients`.
    """
    device, rng = gan.device, np.random.default_rng([seed, 3])
    real, condition = as_float64(real, device), as_float64(condition, device)
    if real.dtype.kind != "f":
        raise ValueError("Give the real samples as D sees them, in floating point.")
    networks = gan.generator, gan.discriminator
    values = real[:SMALL_BATCH].size + sum(w.size for net in networks for w in net.params.values())
    if values + real.size > LARGE:
        real, condition = real[:SMALL_BATCH], None if condition is None else condition[:SMALL_BATCH]
    z = to_device(rng.standard_normal((len(real), gan.latent)), device)
    effort = Effort(rng, tolerance, usual_points(values) if points is None else points, len(real))

    def losses_of(player: str, step: Step, gan: GAN) -> list[float]:
        draws, batch = seeded_generator(seed, device), real.copy()
        if player == "G":
            done = step(gan, z.copy(), condition, real=batch, rng=draws)
        else:
            done = step(gan, batch, z.copy(), condition, rng=draws)
        terms = getattr(done, "loss", done), getattr(done, "penalty", None)
        return [float(term) for term in terms if term is not None]

    result = CheckResult()
    for player, step in ("D", d_step), ("G", g_step):
        if step is not None:
            twin = copy.deepcopy(gan).astype(np.float64)
            unsettle(twin.generator, rng, device)
            unsettle(twin.discriminator, rng, device)
            try:
                result += _check_step(player, twin, partial(losses_of, player, step, twin), effort)
            except AssertionError as failure:
                raise AssertionError(f"{player}'s step: {failure}") from None
    return result


def _check_step(
    player: str, gan: GAN, step: Callable[[], list[float]], effort: Effort
) -> CheckResult:
    optimizer: Any = gan.d_optimizer if player == "D" else gan.g_optimizer
    params, before = optimizer.network.params, snapshot(gan.state())
    handed: list[Grads] = []
    update = optimizer.step

    def note_and_update(grads: Grads) -> None:
        if grads.keys() != params.keys():
            raise AssertionError(f"it has gradients for {sorted(grads)}, not {sorted(params)}.")
        for name, w in params.items():
            require_shape(f"the gradient of {name}", grads[name], w.shape)
        handed.append(snapshot(grads))
        update(grads)

    optimizer.step = note_and_update
    losses = step()
    others = {name: old for name, old in before.items() if not name.startswith(STATE_OF[player])}
    if changed := first_changed(others, gan.state()):
        raise AssertionError(f"it changed {changed}, which belongs to the other network.")
    if len(handed) != 1:
        raise AssertionError(f"it called its optimiser {len(handed)} times, not once.")

    for name, array in gan.state().items():
        array[...] = before[name]
    del before, others
    _hold_still(gan, optimizer, handed[0])
    tensors = [(f"the gradient of {name}", w, handed[0][name]) for name, w in params.items()]
    return compare(lambda: sum(step()), tensors, effort, terms=1 + sum(map(abs, losses)))


def _hold_still(gan: Any, optimizer: Any, grads: Grads) -> None:
    """Make the step a plain function of the parameters, by taking out every update."""

    def nothing(*_: Any) -> None:
        pass

    optimizer.step = gan.update_average = gan.clip_discriminator = nothing
    gan.generator.update_statistics = gan.discriminator.update_statistics = nothing
    backward = optimizer.network.backward

    def only_if_it_counts(*arguments: Any, need_dx: bool = True, **options: Any) -> Any:
        # Gradients for the optimiser alone can't change the loss, and they are most of the work.
        return backward(*arguments, **options) if need_dx else (None, dict(grads))

    optimizer.network.backward = only_if_it_counts
