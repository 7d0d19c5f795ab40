"""Binary cross-entropy, fused with the sigmoid."""

import numpy as np


def bce_with_logits(logits, targets):
    """Return (loss, dlogits): the mean over all elements, and its gradient.

    `targets` has the shape of `logits`, with values from 0 to 1. Both results must stay exact at
    logits of 1000 and -1000.
    """
    # solution
    minus_log_p, minus_log_not_p = np.logaddexp(0, -logits), np.logaddexp(0, logits)
    losses = targets * minus_log_p + (1 - targets) * minus_log_not_p
    return losses.mean(), (np.exp(-minus_log_p) - targets) / logits.size
    # end
