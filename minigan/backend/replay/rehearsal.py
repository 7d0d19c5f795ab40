"""Running a copy of a step on stand-ins for its arrays, to learn the calls that it makes."""

import io
import pickle
from collections.abc import Callable
from typing import Any

import numpy as np

from .script import Script, StandIn

LARGEST = 8 << 20  # bytes of networks and data. They are copied once, and large ones gain little.


def rehearsed(step: Callable[[], Any]) -> Callable[[], Any]:
    """A function that makes the step's calls on the step's own arrays, with nothing in between.

    It raises if the step looks at a value, or changes anything but the values in its arrays.
    """
    outline, arrays = _taken_apart(step)
    if sum(array.nbytes for array in arrays) > LARGEST:
        raise ValueError("The networks or the data are large.")
    script = Script()
    stand_ins = [script.stand_in(array) for array in arrays]

    class Reader(pickle.Unpickler):
        def persistent_load(self, place: int) -> StandIn:
            return stand_ins[place]

    copy = Reader(io.BytesIO(outline)).load()
    before, _ = _taken_apart(copy)
    function = script.function_of(copy)
    after, kept = _taken_apart(copy)
    if after != before or list(map(id, kept)) != list(map(id, stand_ins)):
        raise ValueError("The step keeps something outside its arrays.")
    return function


def _taken_apart(step: Callable[[], Any]) -> tuple[bytes, list[Any]]:
    """All that the step can reach: a pickle with numbers in the arrays' places, and the arrays."""
    file = io.BytesIO()
    arrays: list[Any] = []
    places: dict[int, int] = {}

    class Writer(pickle.Pickler):
        def persistent_id(self, value: Any) -> int | None:
            if isinstance(value, np.ndarray | StandIn) and id(value) not in places:
                places[id(value)] = len(arrays)
                arrays.append(value)
            return places.get(id(value))

        def reducer_override(self, value: Any) -> Any:
            # A network counts its updates only to refuse old caches, and a replay makes none.
            if not hasattr(type(value), "version"):
                return NotImplemented
            state = {name: part for name, part in vars(value).items() if name != "version"}
            return object.__new__, (type(value),), state

    Writer(file).dump(step)
    return file.getvalue(), arrays
