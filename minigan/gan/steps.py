"""The two steps of GAN training. Each is the chain rule, written out."""

from typing import NamedTuple

from ..backend import Array, Random, concatenate
from ..layers import Grads
from ..layers.base import as_array
from .model import GAN
from .penalties import add_gradients


class GeneratorStep(NamedTuple):
    loss: Array
    fake: Array
    logits: Array
    dfake: Array  # dL/d(fake): all that G ever learns about the data
    grads: Grads


class DiscriminatorStep(NamedTuple):
    loss: Array  # without the penalty
    penalty: Array | None
    real_logits: Array
    fake_logits: Array
    grads: Grads


def generator_step(
    gan: GAN,
    z: Array,
    condition: Array | None = None,
    *,
    real: Array | None = None,
    rng: Random | None = None,
) -> GeneratorStep:
    """Update G so that D scores its samples higher. Only a paired objective needs `real`."""
    G, D = gan.generator, gan.discriminator
    paired = gan.objective.paired and real is not None
    real_logits = D.forward(real, condition, rng=rng)[0] if paired else None

    fake, g_cache = G.forward(z, condition, rng=rng)
    logits, d_cache = D.forward(fake, condition, rng=rng)
    loss, dlogits = gan.objective.generator_loss(logits, real_logits)
    dfake, _ = D.backward(dlogits, d_cache, need_grads=False)  # through D; D learns nothing
    _, grads = G.backward(dfake, g_cache, need_dx=False)

    gan.g_optimizer.step(grads)
    G.update_statistics(g_cache)
    gan.update_average()
    return GeneratorStep(loss, fake, logits, dfake, grads)


def discriminator_step(
    gan: GAN,
    real: Array,
    z: Array,
    condition: Array | None = None,
    *,
    rng: Random | None = None,
    penalize: bool = True,
) -> DiscriminatorStep:
    """Update D to tell `real` from G(z). Each fake is given its real partner's condition."""
    G, D, n = gan.generator, gan.discriminator, len(real)
    real, condition = as_array(real), as_array(condition)
    fake, _ = G.forward(z, condition, rng=rng)  # the cache is dropped: G learns nothing here
    if fake.shape != real.shape:
        raise ValueError(f"G made a batch of shape {fake.shape}, but the real one is {real.shape}.")
    penalty = None

    if D.keeps_samples_apart:  # one batch of both is quicker, and gives the same
        both = concatenate([real, fake])
        twice = None if condition is None else concatenate([condition, condition])
        logits, cache = D.forward(both, twice, rng=rng)
        real_logits, fake_logits = logits[:n], logits[n:]
        loss, dreal, dfake = gan.objective.discriminator_loss(real_logits, fake_logits, rng)
        _, grads = D.backward(concatenate([dreal, dfake]), cache, need_dx=False)
        if gan.penalty and penalize:
            penalty, penalty_grads = gan.penalty(D, both, logits, cache, condition, rng)
            grads = add_gradients(grads, penalty_grads)
        caches = [cache]
    else:  # BatchNorm must see the fakes on their own, as it will in G's step
        real_logits, real_cache = D.forward(real, condition, rng=rng)
        fake_logits, fake_cache = D.forward(fake, condition, rng=rng)
        loss, dreal, dfake = gan.objective.discriminator_loss(real_logits, fake_logits, rng)
        _, real_grads = D.backward(dreal, real_cache, need_dx=False)
        _, fake_grads = D.backward(dfake, fake_cache, need_dx=False)
        grads, caches = add_gradients(real_grads, fake_grads), [real_cache, fake_cache]

    gan.d_optimizer.step(grads)
    gan.clip_discriminator()
    for cache in caches:
        D.update_statistics(cache)
    return DiscriminatorStep(loss, penalty, real_logits, fake_logits, grads)
