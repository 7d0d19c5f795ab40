"""The gradient of a gradient penalty, in four sweeps.

While this file is marked, the `slope_penalty` below is a correct one, whatever yours does.
"""

import numpy as np
from a4_slope import slope_penalty


def gradient_penalty(layers, x, target):
    """Return (P, grads) for the discriminator made of the list `layers`.

    `grads` needs a key, such as "0.W", for every parameter, even one whose gradient is all zeros.
    """
    # solution
    caches, dys, set_aside, grads = [], {}, [], {}
    for layer in layers:
        x, entry = layer.forward(x)
        caches.append(entry)

    g = np.ones_like(x)
    for i in reversed(range(len(layers))):
        dys[i] = g
        g, _ = layers[i].backward(g, caches[i])
    penalty, v = slope_penalty(g, target)

    for i, layer in enumerate(layers):
        v, own, aside = layer.double_backward(v, dys[i], caches[i])
        grads |= {f"{i}.{name}": own.get(name, 0) for name in layer.params}
        set_aside.append(0 if aside is None else aside)

    dy = np.zeros_like(x)
    for i in reversed(range(len(layers))):
        dy, own = layers[i].backward(dy, caches[i])
        grads |= {f"{i}.{name}": grads[f"{i}.{name}"] + own[name] for name in own}
        dy = dy + set_aside[i]
    return penalty, grads
    # end
