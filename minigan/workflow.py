"""`train` and `resume`: data, a GAN, a folder and the usual callbacks, put together."""

import logging
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from .backend import choose_device
from .data import load_data
from .gan import GAN
from .optim import Schedule
from .recipes import Plan, Recipe, build_gan, prepare
from .study.diagnoses import Diagnoses
from .study.previews import Previews
from .study.report import Snapshots
from .training import Callback, Run, create_folder, fit, load_run, locked
from .training.store import require_run

log = logging.getLogger("minigan")


def train(
    what: str | Recipe | GAN,
    data: Any = None,
    labels: Any = None,
    *,
    out: str | Path | None = None,
    device: str = "auto",
    callbacks: Sequence[Callback] = (),
    progress: bool = True,
    **settings: Any,
) -> Run:
    """Train a recipe, or a GAN of your own, and return the run.

    `data` and `labels` are whatever `load_data` takes. `settings` change a recipe's; a GAN of your
    own has only those of `Plan`. Nothing is written to disk unless `out` names a new folder.
    """
    _check_callbacks(callbacks)
    if isinstance(what, GAN):
        if data is None:
            raise ValueError('A GAN of your own needs data, as in train(gan, "mnist", steps=1000).')
        plan, dataset = Plan().changed(**settings), load_data(data, labels, progress=progress)
        gan, plan = what, plan.changed(steps=plan.length(len(dataset), what.d_steps))
    else:
        plan, dataset = prepare(what, data, labels, progress=progress, **settings)
        gan = build_gan(plan, dataset)
    if dataset.skipped:
        log.warning("%s", dataset.describe())
    else:
        log.info("%s", dataset.describe())
    run = Run.start(gan.to(choose_device(device)), plan, dataset)
    run.rehearse()  # so that a slip leaves no half-made run in the way
    if out is not None:
        run.path = Path(out)
        create_folder(run.path)
    with locked(run.path) if run.path else nullcontext():
        _fit(run, callbacks, progress)
    return run


def resume(
    path: str | Path,
    *,
    steps: int | None = None,
    gan: GAN | None = None,
    data: Any = None,
    labels: Any = None,
    device: str = "auto",
    callbacks: Sequence[Callback] = (),
    progress: bool = True,
) -> Run:
    """Go on from a run's last checkpoint, to its planned end or to `steps` in all.

    Give `gan` for networks of your own, and `data` if it has moved or was arrays.
    """
    if isinstance(path, Run):
        raise ValueError("resume takes a run's folder, as in resume(run.path).")
    _check_callbacks(callbacks)
    require_run(Path(path))
    with locked(Path(path)):
        run = load_run(path, gan=gan, device=device)
        if steps is not None:
            run.settings = run.settings.changed(steps=steps)
        steps = run.settings.steps or 0
        if steps < run.step:
            raise ValueError(
                f"The run is at step {run.step:,} already; steps is the total to reach."
            )
        if steps == run.step:
            log.info("The run is at its last step, %s. Give more steps to go on.", f"{steps:,}")
            return run
        source = run.load_data(data, labels, progress=progress).source
        run.examples = replace(run.examples, source=source or run.examples.source)
        _stretch_schedules(run, steps)
        _fit(run, callbacks, progress)
    return run


def _stretch_schedules(run: Run, steps: int) -> None:
    """Past the end of its schedule a recipe would go on at a rate of 0, and learn nothing."""
    if isinstance(run.settings, Recipe) and steps > (run.settings.decay_steps or steps):
        run.settings = run.settings.changed(decay_steps=steps)
        for optimizer, per_step in (run.gan.g_optimizer, 1), (run.gan.d_optimizer, run.gan.d_steps):
            if isinstance(optimizer.schedule, Schedule):
                optimizer.schedule = replace(optimizer.schedule, steps=steps * per_step)


def _check_callbacks(callbacks: Sequence[Callback]) -> None:
    if not isinstance(callbacks, Sequence) or not all(isinstance(c, Callback) for c in callbacks):
        raise ValueError(
            f"callbacks must be a list, each an instance of minigan.Callback, not {callbacks!r}."
        )


def _fit(run: Run, callbacks: Sequence[Callback], progress: bool) -> None:
    recorders: list[Callback] = [Previews(), Snapshots()] if run.path else []
    fit(run, [*recorders, Diagnoses(), *callbacks], progress=progress)
