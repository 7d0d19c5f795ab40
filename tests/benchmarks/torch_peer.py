"""A recipe's step in PyTorch: as a tutorial writes it (eager), and as an expert does (tuned).

It is a bare step on one fixed batch, with no data feed, averaging, augmentation or dropout.
"""

import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

import minigan as mg


class Call(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def translate(layer, context):
    match layer:
        case mg.Dense():
            return nn.Linear(layer.in_features, layer.out_features)
        case mg.Conv2D():
            padding = "same" if layer.stride == (1, 1) else 1
            channels = layer.in_channels, layer.out_channels
            return nn.Conv2d(*channels, layer.kernel, layer.stride, padding)
        case mg.ConvTranspose2D():
            return nn.ConvTranspose2d(layer.in_channels, layer.out_channels, 4, 2, 1)
        case mg.BatchNorm():
            flat, pictures = nn.BatchNorm1d(layer.channels), nn.BatchNorm2d(layer.channels)
            return pictures if context["pictures"] else flat
        case mg.ReLU():
            return nn.ReLU()
        case mg.LeakyReLU():
            return nn.LeakyReLU(layer.slope)
        case mg.Tanh():
            return nn.Tanh()
        case mg.Flatten() if context["pictures"]:
            return Call(lambda x: x.permute(0, 2, 3, 1).flatten(1))
        case mg.Reshape() if context["pictures"]:
            return Call(lambda x: x.view(-1, *layer.shape).permute(0, 3, 1, 2))
        case mg.Join():
            return Call(lambda x: torch.cat([x, context["one-hot"][: len(x)]], 1))
        case mg.Reshape() | mg.RandomShift() | mg.Dropout():
            return nn.Identity()
    raise ValueError(f"The PyTorch peer has no {layer!r}.")


def make_step(recipe, data, device, tuned):
    """The step, and a function that waits for it.

    Tuned means fused Adam, no unused gradients, real and fake in one batch, channels last and
    flushed subnormals; on a GPU also TF32 and a CUDA graph.
    """
    on_gpu, n, pictures = device == "gpu", recipe.batch_size, recipe.networks != "dense"
    where = "cuda" if on_gpu else "cpu"
    torch.set_flush_denormal(tuned)
    torch.backends.cudnn.benchmark = True
    torch.backends.cuda.matmul.allow_tf32 = tuned

    gan, real = mg.build_gan(recipe, data), torch.tensor(data.floats(slice(n)), device=where)
    real = real.permute(0, 3, 1, 2) if pictures else real.flatten(1)
    one_hot = torch.eye(10, device=where)[torch.randint(10, (n,))].repeat(2, 1)
    context = {"pictures": pictures, "one-hot": one_hot}
    G, D = (
        nn.Sequential(*(translate(layer, context) for layer in network.layers)).to(where)
        for network in (gan.generator, gan.discriminator)
    )
    if tuned and pictures:
        G, D = (network.to(memory_format=torch.channels_last) for network in (G, D))
    else:
        real = real.contiguous()
    options = {"fused": True, "capturable": on_gpu} if tuned else {}
    g_adam, d_adam = (
        torch.optim.Adam(network.parameters(), 2e-4, (0.5, 0.999), **options) for network in (G, D)
    )
    targets = torch.cat([torch.ones(n, 1), torch.zeros(n, 1)]).to(where)

    def generate():
        return G(torch.randn(n, recipe.latent, device=where))

    def d_loss(fake):
        if gan.penalty:
            both = torch.cat([real, fake]).requires_grad_()
            logits = D(both)
            (slope,) = torch.autograd.grad(logits.sum(), both, create_graph=True)
            penalty = gan.penalty.weight / 2 / n * slope.square().sum()
            return softplus(logits[n:] - logits[:n]).mean() + penalty
        if tuned and gan.discriminator.keeps_samples_apart:
            return 2 * binary_cross_entropy_with_logits(D(torch.cat([real, fake])), targets)
        real_loss = binary_cross_entropy_with_logits(D(real), targets[:n])
        return real_loss + binary_cross_entropy_with_logits(D(fake), targets[n:])

    def g_loss():
        if not gan.penalty:
            return binary_cross_entropy_with_logits(D(generate()), targets[:n])
        with torch.no_grad():
            real_logits = D(real)
        return softplus(real_logits - D(generate())).mean()

    def update(network, adam, loss):
        adam.zero_grad()
        loss.backward(inputs=list(network.parameters()) if tuned else None)
        adam.step()

    def step():
        with torch.no_grad():
            fake = generate()
        update(D, d_adam, d_loss(fake))
        update(G, g_adam, g_loss())

    if not on_gpu:
        return step, lambda: None
    if not tuned:
        return step, torch.cuda.synchronize
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return lambda tensors=step: graph.replay(), torch.cuda.synchronize
