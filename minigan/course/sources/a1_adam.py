"""The Adam optimiser."""

import numpy as np


class Adam:
    """Updates `params`, a dictionary of the very arrays that a network uses."""

    def __init__(self, params, lr=2e-4, betas=(0.5, 0.999), eps=1e-8):
        self.params, self.lr, self.betas, self.eps = params, lr, betas, eps
        self.m = {name: np.zeros_like(w) for name, w in params.items()}
        self.v = {name: np.zeros_like(w) for name, w in params.items()}
        self.t = 0  # the number of steps made so far

    def step(self, grads):
        """Make one step, changing each array of `params` in place. `grads` has the same keys."""
        # solution
        beta1, beta2 = self.betas
        self.t += 1
        for name, g in grads.items():
            self.m[name] = beta1 * self.m[name] + (1 - beta1) * g
            self.v[name] = beta2 * self.v[name] + (1 - beta2) * g * g
            m_hat = self.m[name] / (1 - beta1**self.t)
            v_hat = self.v[name] / (1 - beta2**self.t)
            self.params[name][...] -= self.lr * m_hat / (np.sqrt(v_hat) + self.eps)
        # end
