"""The training loop, the run folder, checkpoints and sampling."""

from .files import atomic_write
from .loop import Callback, DivergedError, StopTraining, fit
from .outputs import output_path
from .run import Run
from .stepper import Stepper
from .store import as_run, create_folder, load_run, locked

__all__ = [
    "Callback",
    "DivergedError",
    "Run",
    "Stepper",
    "StopTraining",
    "as_run",
    "atomic_write",
    "create_folder",
    "fit",
    "load_run",
    "locked",
    "output_path",
]
