"""Replay on the CPU, for networks so small that Python costs as much as the arithmetic.

It makes the same calls in the same order, and so changes no result. A reader can skip it.
"""

import logging
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any

from .rehearsal import rehearsed
from .watch import debugging, run_watched


class Replay:
    """`step(case)`, run as written until each case has run twice, and then as a list of its calls.

    The caller promises that only the values in the step's arrays change between calls.
    """

    def __init__(self, step: Callable[[Any], Any], cases: Iterable[Hashable]) -> None:
        self._step, self._calls = step, dict.fromkeys(cases, 0)
        self._replays: dict[Hashable, Callable[[], Any]] = {}
        self._decided = False

    def __call__(self, case: Hashable) -> Any:
        if debugging():
            return self._step(case)
        if self._decided:
            return self._replays[case]() if self._replays else self._step(case)
        self._calls[case] += 1
        if self._calls[case] != 2:  # the first call fills caches, so it is not like the others
            return self._step(case)
        result, obstacle = run_watched(partial(self._step, case))
        if not obstacle and min(self._calls.values()) >= 2:  # one case could disturb another
            try:
                self._replays = {each: rehearsed(partial(self._step, each)) for each in self._calls}
            except Exception as error:  # whatever a stand-in can't do, the step still can
                obstacle = repr(error)
        if obstacle:
            logging.getLogger("minigan").debug("Running without replay: %s", obstacle)
        self._decided = bool(obstacle or self._replays)
        return result
