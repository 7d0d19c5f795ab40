"""Replay on the CPU, for networks so small that Python costs as much as the arithmetic.

It makes the same calls in the same order, and so changes no result. A reader can skip it.
"""

import logging
from collections.abc import Callable
from typing import Any

from .rehearsal import rehearsed
from .watch import debugging, run_watched


class Replay:
    """`step`, run as written twice, and from then on as a flat list of its calls to the backend.

    The caller promises that only the values in the step's arrays change between calls.
    """

    def __init__(self, step: Callable[[], Any]) -> None:
        self._step, self._calls = step, 0
        self._next = step

    def __call__(self) -> Any:
        if debugging():
            return self._step()
        self._calls += 1
        if self._calls != 2:  # the first call fills caches, so it is not like the others
            return self._next()
        result, obstacle = run_watched(self._step)
        if not obstacle:
            try:
                self._next = rehearsed(self._step)
            except Exception as error:  # whatever a stand-in can't do, the step still can
                obstacle = repr(error)
        if obstacle:
            logging.getLogger("minigan").debug("Running without replay: %s", obstacle)
        return result
