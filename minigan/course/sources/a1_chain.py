"""A network is a list of layers, and backpropagation is the chain rule along it."""


def forward(layers, x):
    """Run the layers in order. Return (y, caches), with one cache for each layer."""
    # solution
    caches = []
    for layer in layers:
        x, cache = layer.forward(x)
        caches.append(cache)
    return x, caches
    # end


def backward(layers, dy, caches):
    """Return (dx, grads). In `grads`, the gradient of layers[2]'s "W" has the key "2.W"."""
    # solution
    grads = {}
    for index in reversed(range(len(layers))):
        dy, own = layers[index].backward(dy, caches[index])
        grads |= {f"{index}.{name}": gradient for name, gradient in own.items()}
    return dy, grads
    # end
