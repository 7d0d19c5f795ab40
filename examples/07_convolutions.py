# %% [markdown]
# # 7. im2col, the transposed convolution, and checkerboards
#
# A convolution is a dense layer applied to every patch. `im2col` lays the patches out as the rows
# of a matrix, and one matrix product does the rest.

# %%
import matplotlib.pyplot as plt
import numpy as np

import minigan as mg
from minigan.backend import choose_device, col2im, im2col

device, rng = choose_device("auto"), np.random.default_rng(0)


def array(values):
    return mg.to_device(np.asarray(values, np.float32), device)


def close(a, b):
    return np.allclose(mg.to_host(a), mg.to_host(b), atol=1e-3)


x = array(np.arange(25).reshape(1, 5, 5, 1))
conv = mg.Conv2D(1, 2, 3, stride=2, padding="valid", rng=rng).to(device)
window = conv.window(x)
columns = im2col(x, window)
print("The picture:", x[0, :, :, 0], "Its four patches:", columns, sep="\n")

y, cache = conv.forward(x)
W = conv.W.reshape(9, 2)
assert close(y.reshape(4, 2), columns @ W + conv.b)

# %% [markdown]
# Pixel 12 was copied into all four patches, so on the way back it must collect four gradients.
# That is `col2im`: put each patch back, and add where they overlap. It does not undo `im2col`.
# It is its *adjoint*, or transpose: ⟨im2col(x), c⟩ = ⟨x, col2im(c)⟩ for every x and c.

# %%
c = array(rng.normal(size=columns.shape))
assert close((columns * c).sum(), (x * col2im(c, window)).sum())
print("Copies of each pixel:", col2im(np.ones_like(columns), window)[0, :, :, 0], sep="\n")

dy = array(rng.normal(size=y.shape))
dx, grads = conv.backward(dy, cache)
assert close(dx, col2im(dy.reshape(4, 2) @ W.T, window))
assert close(grads["W"].reshape(9, 2), columns.T @ dy.reshape(4, 2))

# %% [markdown]
# That backward pass turns a small picture into a large one, which is what a generator needs.
# Used as a forward pass, it is the transposed convolution.

# %%
transposed = mg.ConvTranspose2D(2, 1, 3, stride=2, padding="valid").to(device)
transposed.W[...] = conv.W
assert close(transposed.predict(dy), dx)

# %% [markdown]
# It inherits the uneven overlap. The top row sends a flat picture through one layer whose weights
# are all 1: a kernel of 3 at stride 2 gives some pixels 1 patch and others 4, and a kernel of 4
# evens that out. The bottom row has three layers with random weights, like an untrained G.
# Neighbouring pixels still use different weights, so even the kernel of 4 prints a pattern.
# Repeating the pixels and then convolving treats them all alike.

# %%
designs = {
    "transposed, kernel 3": lambda n: [mg.ConvTranspose2D(n, n, 3, stride=2, rng=rng)],
    "transposed, kernel 4": lambda n: [mg.ConvTranspose2D(n, n, 4, stride=2, rng=rng)],
    "upsample, then convolve": lambda n: [mg.Upsample2D(), mg.Conv2D(n, n, 3, rng=rng)],
}
figure, panels = plt.subplots(2, 3, figsize=(9, 6.3), layout="constrained")
for (top, bottom), (name, design) in zip(panels.T, designs.items(), strict=True):
    one = mg.Sequential(*design(1))
    one.layers[-1].W[...] = 1
    three = mg.Sequential(*design(8), *design(8), *design(8))
    for axes, network, shape in (top, one, (1, 8, 8, 1)), (bottom, three, (1, 8, 8, 8)):
        picture = mg.to_host(network.to(device).predict(array(np.ones(shape))))[0, :, :, 0]
        axes.imshow(picture, cmap="gray", vmin=0 if axes is top else None)
        axes.set(xticks=[], yticks=[])
    top.set_title(name)
panels[0, 0].set_ylabel("one layer, weights all 1")
panels[1, 0].set_ylabel("three layers, random weights")
figure.savefig("07_convolutions.png")
print("Wrote 07_convolutions.png")

# %% [markdown]
# ## Questions
#
# 1. For which kernel and stride is `col2im` the inverse of `im2col`?
# 2. The bottom patterns repeat every 8 pixels. Why 8?
# 3. D's strided convolutions are transposed ones on the way back. What does that do to
#    dL/d(fake)? Look at `mg.trace("dcgan").dfake`.
# 4. How much larger than the picture is `columns`, for a 4x4 kernel at strides 1 and 2?
