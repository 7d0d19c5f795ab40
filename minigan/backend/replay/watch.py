"""Telling whether a step's Python does anything but arithmetic, which a replay would leave out."""

import builtins
import copy
import dis
import math
import re
import sys
from collections.abc import Callable
from contextvars import ContextVar
from itertools import pairwise
from types import CodeType, FrameType
from typing import Any

import numpy as np

from .. import cpu
from ..devices import backends

# A replay calls these as the step did. It skips the rest of minigan.
KEPT = "minigan.backend.cpu", "minigan.backend.replay"
# Others' code that ours runs, and that leaves no trace.
HELPER = re.compile(r"abc|builtins|collections\.abc|copy|typing|namedtuple_\w+|numpy\._core\..+")


def debugging() -> bool:
    """Is a debugger or a profiler attached? From Python 3.12 on, they may use sys.monitoring."""
    if sys.gettrace() or sys.getprofile():
        return True
    return sys.version_info >= (3, 12) and any(map(sys.monitoring.get_tool, range(3)))


def run_watched(step: Callable[[], Any]) -> tuple[Any, str | None]:
    """The step's result, and the name of a function that it ran and a replay must not skip."""
    ran: dict[CodeType, dict[str, Any]] = {}

    def note(frame: FrameType, event: str, _: Any) -> None:
        module, caller = _module(frame), _module(frame.f_back)
        if event == "call" and (_is_skipped(module) or _is_skipped(caller)):
            ran[frame.f_code] = frame.f_globals

    sys.setprofile(note)
    try:
        result = step()
    finally:
        sys.setprofile(None)
    return result, next((c.co_qualname for c in ran if not _only_computes(c, ran[c])), None)


def _module(frame: FrameType | None) -> str:
    return frame.f_globals.get("__name__", "") if frame else ""


def _is_skipped(module: str) -> bool:
    return module.startswith("minigan.") and not module.startswith(KEPT)


def _only_computes(code: CodeType, names: dict[str, Any]) -> bool:
    """Users' code is never skipped, nor ours once a reader has put a print or the like into it."""
    module = names.get("__name__", "")
    if not _is_skipped(module):
        return module.startswith(KEPT) or bool(HELPER.fullmatch(module))
    for this, following in pairwise(dis.get_instructions(code)):  # branches not taken count too
        if this.opname in ("STORE_GLOBAL", "IMPORT_NAME"):
            return False
        if this.opname == "LOAD_GLOBAL":
            value = names.get(this.argval, getattr(builtins, this.argval, None))
            if not _is_inert(value) or (value is np and following.argval == "random"):
                return False
    return True


def _is_inert(value: Any) -> bool:
    if any(value is known for known in (np, math, copy, cpu, backends, NotImplemented)):
        return True
    if not callable(value):
        return isinstance(value, int | float | str | tuple | ContextVar)
    home = str(getattr(value, "__module__", ""))
    talks = any(value is function for function in (print, breakpoint, input))
    return not talks and (home.startswith("minigan.") or bool(HELPER.fullmatch(home)))
