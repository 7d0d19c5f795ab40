"""`train` and `resume`: data, a GAN, a folder and the usual callbacks, put together."""

import logging
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from .backend import Array, choose_device, to_host
from .data import Dataset
from .gan import Game
from .layers import Layer, Rescale
from .optim import Schedule
from .recipes import Plan, Recipe, build_gan, load_for, prepare
from .study.diagnoses import Diagnoses
from .study.previews import LiveDisplay, Previews
from .study.report import Snapshots
from .training import Callback, Run, as_run, claimed, fit, load_run, locked, rehearse
from .training.store import require_run

log = logging.getLogger("minigan")

# A training that starts from a run has that run's networks.
INHERITED = (
    "conditional", "networks", "latent", "g_hidden", "d_hidden", "label_after", "label_scale",
    "slope", "batch_norm", "centre", "width", "upsample", "spectral_norm", "attention",
)  # fmt: skip


def train(
    what: str | Recipe | Game,
    data: Any = None,
    labels: Any = None,
    *,
    out: str | Path | None = None,
    numbered: bool = False,
    start_from: Run | str | Path | None = None,
    device: str = "auto",
    callbacks: Sequence[Callback] = (),
    progress: bool = True,
    **settings: Any,
) -> Run:
    """Train a recipe, or a GAN or another game of your own, and return the run.

    `data` and `labels` are whatever `load_data` takes. `settings` change a recipe's; a GAN of your
    own has only those of `Plan`. Nothing is written to disk unless `out` names a new folder;
    with `numbered`, a taken one gives way to `out`-2 and so on. `start_from` is a run whose weights
    to begin with. Schedules start anew.
    """
    _check_callbacks(callbacks)
    earlier = None if start_from is None else as_run(start_from)
    if earlier and data is None:
        read = {"columns": earlier.settings.columns, "label_column": earlier.settings.label_column}
        data = earlier.load_data(progress=progress)
        settings = read | settings
        if data.source and not data.has_just(settings["columns"], settings["label_column"]):
            data = data.source
    if isinstance(data, Dataset) and data.source and data.columns:  # so that resume reads it alike
        settings = {"columns": data.columns, "label_column": data.label_column or None} | settings
    if isinstance(what, Game):
        if data is None:
            raise ValueError('A GAN of your own needs data, as in train(gan, "mnist", steps=1000).')
        plan = Plan().changed(**settings)
        dataset = load_for(plan, data, labels, None, progress)
        gan, plan = what, plan.changed(steps=plan.length(len(dataset), what.batches_per_step))
    else:
        settings = _inherited(earlier) | settings if earlier else settings
        plan, dataset = prepare(what, data, labels, progress=progress, **settings)
        gan = build_gan(plan, dataset)
    if earlier:
        _copy_weights(earlier.gan, gan.to("cpu"))
    told = replace(dataset, notes=dataset.notes + ("half are mirrored at random",) * plan.flip)
    log.log(logging.WARNING if dataset.skipped else logging.INFO, "%s", told.describe())
    run = Run.start(gan.to(choose_device(device)), plan, dataset)
    rehearse(gan, run.batch(min(plan.batch_size, 2)))  # so that a slip leaves no half-made run
    with nullcontext() if out is None else claimed(Path(out), numbered=numbered) as run.path:
        for optimizer in gan.optimizers.values():
            optimizer.restart_schedule()
        _fit(run, callbacks, progress)
    return run


def resume(
    path: str | Path,
    *,
    steps: int | None = None,
    gan: Game | None = None,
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
        planned = run.settings.steps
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
        run.resumed = tuple(sorted({*run.resumed, run.step}))
        if steps != planned:
            _fit_schedules(run, steps)
        _fit(run, callbacks, progress)
    return run


def _fit_schedules(run: Run, steps: int) -> None:
    """Make a recipe's rates fall as they would in a run that was planned with this total."""
    if not isinstance(run.settings, Recipe) or not run.settings.decay_steps:
        return
    old = run.settings.decay_steps
    least = run.settings.least_decay_steps or old
    new = max(steps, least)
    run.settings = run.settings.changed(decay_steps=new, least_decay_steps=least)
    for optimizer in run.gan.optimizers.values():
        if isinstance(schedule := optimizer.schedule, Schedule):  # D may make more updates a step
            optimizer.schedule = replace(schedule, steps=schedule.steps * new // old)


def _inherited(run: Run) -> dict[str, Any]:
    settings = {name: getattr(run.settings, name, None) for name in INHERITED}
    if run.examples.is_pictures:
        height, width, channels = run.examples.sample_shape
        settings |= {"size": height if height == width else None, "channels": channels}
    return {name: value for name, value in settings.items() if value is not None}


def _copy_weights(source: Game, target: Game) -> None:
    for name, network in *target.networks.items(), *target.averages.items():
        earlier = source.networks | (
            source.averages if network is not target.networks[name] else {}
        )
        old, new = _learnt(earlier[name]) if name in earlier else [], _learnt(network)
        if [array.shape for array in old] != [array.shape for array in new]:
            raise ValueError(
                f"The earlier run's {target.saved_as(name)[0]} does not fit this one. The two "
                "need the same networks, shape of samples and number of classes."
            )
        for before, after in zip(old, new, strict=True):
            after[...] = to_host(before)
        network.version += 1


def _learnt(network: Layer) -> list[Array]:
    """Its arrays, but for the units, which belong to the data."""
    units = {id(a) for x in network.walk() if isinstance(x, Rescale) for a in x.statistics.values()}
    return [a for a in {**network.params, **network.statistics}.values() if id(a) not in units]


def _check_callbacks(callbacks: Sequence[Callback]) -> None:
    if not isinstance(callbacks, Sequence) or not all(isinstance(c, Callback) for c in callbacks):
        raise ValueError(
            f"callbacks must be a list, each an instance of minigan.Callback, not {callbacks!r}."
        )


def _fit(run: Run, callbacks: Sequence[Callback], progress: bool) -> None:
    recorders: list[Callback] = [Previews(), Snapshots()] if run.path else []
    if progress and "ipykernel.zmqshell" in sys.modules:  # a notebook's kernel
        recorders.append(LiveDisplay())
    fit(run, [*recorders, Diagnoses(), *callbacks], progress=progress)
