"""A copy of a GAN that notes every array which passes while an ordinary step runs on it."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...backend import Array, is_array, to_host
from ...gan import GAN
from ...layers import Activation, Grads, Layer, Sequential
from .records import LayerTrace, Pass, PenaltyTrace, StepTrace

LAYER_METHODS = ("forward", "backward", "input_gradient", "parameter_gradients", "double_backward")


class Recorder:
    """`record(player, step)` calls `step(copy of the GAN)` and returns what happened in it."""

    def __init__(self, gan: GAN, real: Array) -> None:
        self._gan = gan = copy.deepcopy(gan)
        self._real = to_host(real)
        self._networks = {"G": gan.generator, "D": gan.discriminator}
        for name, optimizer in ("G", gan.g_optimizer), ("D", gan.d_optimizer):
            self._listen_to_network(name, self._networks[name])
            _set(optimizer, step=partial(self._update, name, optimizer.step))
        methods = {m: getattr(gan.objective, m) for m in ("discriminator_loss", "generator_loss")}
        gan.objective = _set(
            copy.copy(gan.objective), **{m: partial(self._loss, f) for m, f in methods.items()}
        )
        if gan.penalty:
            listener: Any = partial(self._penalty, gan.penalty)
            gan.penalty = _set(listener, weight=gan.penalty.weight, every=gan.penalty.every)
        self._state = self._weights()

    def record(self, player: str, step: Callable[[GAN], Any]) -> StepTrace:
        self._step = StepTrace(player, len(self._real), before=self._state)
        self._caches: list[tuple[Any, Pass]] = []
        self._sweep: list[LayerTrace] | None = None  # where the layers' calls are noted just now
        self._in_penalty = False
        self._last: tuple[Any, Any] = None, None
        with np.errstate(all="ignore"):  # a GAN that has blown up is worth a look too
            result = step(self._gan)
        if hasattr(result, "loss"):
            self._step.loss = float(result.loss)
        self._step.after = self._state = self._weights()
        return self._step

    def close(self) -> None:
        """The listeners and the copy refer to each other, which would keep it all in memory."""
        for part in *self._networks.values(), self._gan.g_optimizer, self._gan.d_optimizer, self:
            vars(part).clear()

    def _listen_to_network(self, name: str, network: Sequential) -> None:
        # Each place in the chain gets a stand-in of the layer's own class that calls the layer.
        # So a layer used twice is told apart, and a layer's calls to itself go unheard.
        for i, link in enumerate(network.links):
            layer = link.layer
            methods: dict[str, Any] = {
                method: partial(self._layer_call, method, layer, i)
                for method in LAYER_METHODS
                if hasattr(layer, method)
            }
            stand_in = _set(copy.copy(layer), update_statistics=layer.update_statistics, **methods)
            network.links[i] = link._replace(layer=stand_in)
        _set(
            network,
            forward=partial(self._forward, name, network.forward),
            backward=partial(self._backward, network.backward),
        )

    def _forward(self, name: str, forward: Any, *args: Any, **options: Any) -> Any:
        layers, outer = self._blank(name), self._sweep
        self._sweep, self._last = layers, (None, None)
        y, cache = forward(*args, **options)
        self._sweep = outer
        if not self._in_penalty:
            made = Pass(name, "z" if name == "G" else self._whose(layers[0].x), layers)
            self._step.forward.append(made)
            self._caches.append((cache, made))
        return y, cache

    def _backward(self, backward: Any, dy: Array, cache: Any, **options: Any) -> Any:
        made = next((made for known, made in self._caches if known is cache), None)
        if made is None or self._in_penalty:
            return backward(dy, cache, **options)
        if made in self._step.backward:  # a second gradient sent down the same forward pass
            layers = [replace(layer, dy=None, dx=None, grads={}) for layer in made.layers]
            made = replace(made, layers=layers)
        self._sweep, self._last = made.layers, (None, None)  # the step may have changed dy in place
        dx, grads = backward(dy, cache, **options)
        self._sweep, made.grads = None, _copies(grads)
        self._step.backward.append(made)
        return dx, grads

    def _layer_call(self, method: str, layer: Layer, i: int, *args: Any, **options: Any) -> Any:
        call = partial(getattr(layer, method), *args, **options)
        if self._sweep is None:
            return call()
        given, result, penalty = self._kept(args[0]), call(), self._step.penalty
        note = self._sweep[i]
        if method != "parameter_gradients":
            self._last = None, None  # a layer may return its argument, changed in place
        if method == "forward":
            note.x, note.y = given, self._kept(result[0])
            if isinstance(layer, Activation):
                note.slope = to_host(layer.backward(np.ones_like(result[0]), result[1])[0])
        elif method == "double_backward":
            if penalty and self._in_penalty:
                note, self._sweep = penalty.second[i], penalty.curvature
                note.x, note.grads, note.dx = given, _copies(result[1]), self._kept(result[2])
                note.y = self._kept(result[0])
        elif method == "parameter_gradients":
            note.dy, note.grads = given, _copies(result)
        elif method == "input_gradient":
            note.dy, note.dx = given, self._kept(result)
        else:
            note.dy, note.dx, note.grads = given, self._kept(result[0]), _copies(result[1])
        return result

    def _penalty(self, penalty: Any, *args: Any) -> Any:
        noted = PenaltyTrace(self._blank("D"), self._blank("D"), self._blank("D"))
        self._step.penalty = noted
        self._in_penalty, self._sweep = True, noted.slope
        value, grads = penalty(*args)
        self._in_penalty, self._sweep = False, None
        noted.value, noted.grads = float(value), _copies(grads)
        return value, grads

    def _loss(self, loss: Any, *args: Any, **options: Any) -> Any:
        result = loss(*args, **options)
        self._step.loss = float(result[0])
        return result

    def _update(self, name: str, step: Any, grads: Grads) -> None:
        self._step.applied[name] = _copies(grads)
        step(grads)

    def _blank(self, name: str) -> list[LayerTrace]:
        links = self._networks[name].links
        return [LayerTrace(p[:-1], repr(layer), tuple(layer.params)) for p, layer, _, _ in links]

    def _whose(self, x: Any) -> str:
        fakes = [made[-1].y for made in self._step.forward if made.network == "G"]

        def name(part: Any) -> str | None:
            if any(np.array_equal(part, fake, equal_nan=True) for fake in fakes):
                return "fake"
            return "real" if np.array_equal(part, self._real) else None

        halves = name(x[: len(x) // 2]), name(x[len(x) // 2 :])
        return name(x) or ("{} and {}".format(*halves) if all(halves) else "other samples")

    def _kept(self, array: Array) -> Any:
        """A copy that no later layer can write into. One layer's output is the next's input."""
        if not is_array(array):
            return None
        if array is not self._last[0]:
            self._last = array, np.array(to_host(array))
        return self._last[1]

    def _weights(self) -> dict[str, Grads]:
        return {k: _copies({**net.params, **net.statistics}) for k, net in self._networks.items()}


def _copies(arrays: Grads) -> Grads:
    return {name: np.array(to_host(array)) for name, array in arrays.items()}


def _set(target: Any, **attributes: Any) -> Any:
    vars(target).update(attributes)  # this also works on a frozen dataclass
    return target
