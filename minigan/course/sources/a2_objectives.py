"""What each player minimises, as a function of D's logits, which have shape (batch, 1).

While this file is marked, the `bce_with_logits` below is a correct one, whatever yours does.
"""

import numpy as np
from a1_bce import bce_with_logits


def discriminator_loss(real_logits, fake_logits):
    """mean(-log p(real)) + mean(-log(1 - p(fake))). Return (loss, dreal_logits, dfake_logits)."""
    # solution
    real_loss, dreal = bce_with_logits(real_logits, np.ones_like(real_logits))
    fake_loss, dfake = bce_with_logits(fake_logits, np.zeros_like(fake_logits))
    return real_loss + fake_loss, dreal, dfake
    # end


def minimax_loss(fake_logits):
    """G's first loss: mean(log(1 - p(fake))). Return (loss, dfake_logits)."""
    # solution
    loss, gradient = bce_with_logits(fake_logits, np.zeros_like(fake_logits))
    return -loss, -gradient
    # end


def non_saturating_loss(fake_logits):
    """G's usual loss: mean(-log p(fake)). Return (loss, dfake_logits)."""
    # solution
    return bce_with_logits(fake_logits, np.ones_like(fake_logits))
    # end
