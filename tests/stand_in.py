"""An imitation GPU, stricter than a real one, for machines that have none.

Its arrays hold NumPy arrays but refuse to meet one, and inside a replayed step they refuse to
cross to or from the host.
"""

import contextlib
import copy
from types import SimpleNamespace

import numpy as np
import pytest

from minigan.backend import cpu

state = SimpleNamespace(replaying=False)
on_a_gpu = pytest.mark.parametrize(
    "device", ["stand-in", pytest.param("gpu", marks=pytest.mark.gpu)], indirect=True
)


def wrap(value):
    if isinstance(value, np.ndarray | np.generic):
        return DeviceArray(np.asarray(value))
    return type(value)(map(wrap, value)) if type(value) in (tuple, list) else value


def unwrap(value):
    if isinstance(value, np.ndarray):
        raise TypeError("A host array met a device array.")
    if type(value) in (tuple, list):
        return type(value)(map(unwrap, value))
    return value.held if isinstance(value, DeviceArray) else value


def on_device(function):
    def call(*args, **kwargs):
        return wrap(function(*unwrap(args), **{k: unwrap(v) for k, v in kwargs.items()}))

    return call


def cross():
    assert not state.replaying, "A replayed step waited for the host."


class DeviceArray(np.lib.mixins.NDArrayOperatorsMixin):
    __cuda_array_interface__ = None

    def __init__(self, held):
        self.held = held

    def get(self):
        cross()
        return self.held.copy()

    def item(self, *index):
        return self.get().item(*index)

    def tolist(self):
        return self.get().tolist()

    def __array__(self, *args, **kwargs):
        raise TypeError("A device array was silently turned into a host array.")

    def __array_ufunc__(self, ufunc, method, *args, **kwargs):
        result = on_device(getattr(ufunc, method))(*args, **kwargs)
        return kwargs["out"][0] if "out" in kwargs else result

    def __array_function__(self, function, types, args, kwargs):
        return on_device(function)(*args, **kwargs)

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        value = getattr(self.held, name)
        return on_device(value) if callable(value) else wrap(value)

    def __getitem__(self, index):
        return wrap(self.held[unwrap(index)])

    def __setitem__(self, index, value):
        self.held[unwrap(index)] = unwrap(value)

    def __len__(self):
        return len(self.held)

    def __float__(self):
        return float(self.get())

    def __int__(self):
        return int(self.get())

    def __bool__(self):
        return bool(self.get())

    def __deepcopy__(self, memo):
        return DeviceArray(copy.deepcopy(self.held))


class ArrayModule:
    def asarray(self, x, dtype=None):
        if isinstance(x, DeviceArray):
            return x if dtype in (None, x.dtype) else x.astype(dtype)
        cross()
        return DeviceArray(np.array(x, dtype, order="C"))

    def __getattr__(self, name):
        value = getattr(np, name)
        return on_device(value) if callable(value) and not isinstance(value, type) else value


class Backend:
    xp = ArrayModule()
    training = staticmethod(contextlib.nullcontext)

    def __getattr__(self, name):
        return on_device(getattr(cpu, name))

    def in_blocks(self, work, batches, columns):
        return work(*batches)

    def runner(self, program, shape, dtype):
        return on_device(cpu.runner(program, shape, dtype))

    def channel_sum(self, x, itself):
        return itself.channel_sum(x)

    def random_generator(self, seed, step):
        rng = cpu.random_generator(seed, unwrap(step))
        names = "random", "standard_normal", "integers"
        return SimpleNamespace(**{name: on_device(getattr(rng, name)) for name in names})

    def replayed(self, step):
        def guarded():
            state.replaying = True
            try:
                return step()
            finally:
                state.replaying = False

        return guarded


BACKEND = Backend()
