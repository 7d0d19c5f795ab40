"""Every setting of a run, with its meaning and limits. The command line's flags come from here."""

import difflib
import math
import numbers
from collections.abc import Iterable
from dataclasses import Field, dataclass, field, fields, replace
from typing import Any, Self

from ..gan import OBJECTIVES

MOST_STEPS = 10**9
MOST_LAYERS = 16
BCE_OBJECTIVES = ("non-saturating", "minimax")


def setting(default: Any, kind: Any, meaning: str, low: float = 0, high: float = math.inf) -> Any:
    """`kind` is int, float, bool, str, tuple (of ints), list (of str), or the choices."""
    return field(default=default, metadata={"kind": kind, "help": meaning, "range": (low, high)})


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The settings of the training loop, which a GAN of your own has too."""

    steps: int | None = setting(None, int, "Length of the run, in updates of G.", 1, MOST_STEPS)
    epochs: float | None = setting(None, float, "Length in passes over the data.", 1e-6, 1e7)
    batch_size: int = setting(128, int, "Real samples in each update.", 1, 65536)
    seed: int = setting(0, int, "Seed of the first weights and of every draw.", 0, 2**63 - 1)
    flip: bool = setting(False, bool, "Mirror half of the real pictures.")
    columns: tuple[str, ...] | None = setting(None, list, "A table's columns to learn, as in x,y.")
    label_column: str | None = setting(None, str, "A table's column of labels.")
    log_every: int | None = setting(None, int, "Steps between rows of the log.", 1, MOST_STEPS)
    preview_every: int | None = setting(
        None, int, "Steps between previews; 0: none.", 0, MOST_STEPS
    )
    checkpoint_every: int | None = setting(
        None, int, "Steps between checkpoints, instead of a minute.", 1, MOST_STEPS
    )

    def __post_init__(self) -> None:
        for entry in fields(self):
            object.__setattr__(self, entry.name, _checked(entry, getattr(self, entry.name)))

    def changed(self, **changes: Any) -> Self:
        """A copy with other values. `steps` and `epochs` replace each other."""
        names = [entry.name for entry in fields(self)]
        for name in changes.keys() - set(names):
            raise ValueError(f"There is no setting {name!r}. {suggestion(name, names)}")
        if changes.get("steps") is not None and changes.get("epochs") is not None:
            raise ValueError("Give the length as steps or as epochs, not both.")
        if changes.get("steps") is not None or changes.get("epochs") is not None:
            changes = {"steps": None, "epochs": None} | changes
        return replace(self, **changes)

    def reading(self) -> dict[str, Any]:
        """The settings that `load_data` takes."""
        names = "size", "channels", "columns", "label_column"
        return {name: getattr(self, name, None) for name in names}

    def length(self, samples: int, d_steps: int) -> int:
        """The number of steps, on a data set of this many samples."""
        if self.steps is not None:
            return self.steps
        if self.epochs is None:
            raise ValueError("Say how long to train, with steps or epochs.")
        return math.ceil(self.epochs * samples / (self.batch_size * d_steps))


@dataclass(frozen=True, kw_only=True)
class Recipe(Plan):
    """A plan, with the networks and the rules of their game."""

    name: str = setting("", str, "")
    about: str = setting("", str, "")
    default_data: str = setting("", str, "")
    game: str = setting("", str, "")  # a key of `GAMES`, unless it is a plain GAN

    size: int | None = setting(None, int, "Side of the pictures, in pixels.", 4, 1024)
    channels: int | None = setting(None, int, "1 for grey, 3 for colour.", 1, 3)
    conditional: bool = setting(False, bool, "Learn to draw the class that is asked for.")

    networks: str = setting(
        "dense", ("dense", "dcgan", "dcgan-classic", "anime-classic"), "The networks' design."
    )
    latent: int = setting(100, int, "Numbers in G's noise.", 1, 16384)
    g_hidden: tuple[int, ...] = setting((), tuple, "Widths of a dense G's hidden layers.", 1, 16384)
    d_hidden: tuple[int, ...] = setting((), tuple, "Widths of D's dense hidden layers.", 1, 16384)
    label_after: int = setting(0, int, "D's dense layers before the label joins.", 0, MOST_LAYERS)
    label_scale: float = setting(1.0, float, "Factor on D's one-hot label.", 1e-3, 1e3)
    slope: float = setting(0.0, float, "LeakyReLU's slope; 0 gives ReLU.", 0, 1)
    batch_norm: bool = setting(False, bool, "BatchNorm in a dense G.")
    centre: bool = setting(False, bool, "Dense networks start from the data's mean picture.")
    width: int = setting(32, int, "Channels in a convolutional D's first layer.", 1, 512)
    upsample: bool = setting(False, bool, "Upsample then convolve in G, against checkerboards.")
    smooth: bool = setting(False, bool, "G's transposed convolutions start as bilinear upsampling.")
    spectral_norm: bool = setting(False, bool, "Spectral normalisation in D.")
    attention: bool = setting(False, bool, "Self-attention, in the networks that offer it.")
    init: str = setting("glorot", ("glorot", "he", "normal", "fan-in"), "First weights.")

    objective: str = setting("non-saturating", tuple(OBJECTIVES), "What the players minimise.")
    penalty: str = setting("none", ("none", "r1", "r2", "r1r2", "wgan-gp"), "Penalty on D's slope.")
    gamma: float | None = setting(None, float, "Its weight; if unset, 1 (10 for wgan-gp).", 0, 1e6)
    penalty_every: int = setting(1, int, "Steps between penalties, weighted to match.", 1, 1000)
    weight: float = setting(1.0, float, "Weight of a variant's own term in the loss.", 0, 1e6)
    labelled: int | None = setting(
        None, int, "Labels that a semi-supervised game may see.", 1, 10**9
    )
    clip: float | None = setting(None, float, "Bound on D's weights.", 1e-9, 1e6)
    d_steps: int = setting(1, int, "Updates of D for each of G.", 1, 100)
    soft_labels: float = setting(0.0, float, "How far D's targets stray from 0 and 1.", 0, 0.5)
    instance_noise: float = setting(0.0, float, "Std of noise on all that D sees.", 0, 100)
    shift: float = setting(0.0, float, "Largest random shift, as a share of the side.", 0, 0.5)
    augment: bool = setting(False, bool, "Random colours and cut-outs in all that D sees.")
    average: bool = setting(False, bool, "Sample from a running average of G.")

    optimizer: str = setting("adam", ("adam", "rmsprop", "sgd"), "The optimiser of both.")
    g_lr: float = setting(2e-4, float, "G's learning rate.", 0, 1e38)
    d_lr: float = setting(2e-4, float, "D's learning rate.", 0, 1e38)
    beta1: float = setting(0.5, float, "Adam's first decay, or SGD's momentum.", 0, 0.99999)
    beta2: float = setting(0.999, float, "Adam's second decay, or RMSprop's.", 0, 0.99999)
    schedule: str = setting("constant", ("constant", "linear", "cosine"), "How the rates fall.")
    decay_steps: int | None = setting(
        None, int, "When they reach 0; if unset, at this run's or the recipe's end, if later.", 1,
        MOST_STEPS,
    )  # fmt: skip
    # The schedule's length before a longer run stretched it, and so the least that it shrinks to.
    least_decay_steps: int | None = setting(None, int, "", 1, MOST_STEPS)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.soft_labels and self.objective not in BCE_OBJECTIVES:
            raise ValueError(f"Soft labels go with {' and '.join(BCE_OBJECTIVES)} only.")
        if self.objective == "wasserstein" and not (
            self.penalty != "none" or self.clip or self.spectral_norm
        ):
            raise ValueError(
                "The Wasserstein objective needs a bound on D's slope: set penalty to wgan-gp, "
                "or clip to 0.01."
            )

    def changed(self, **changes: Any) -> Self:
        """As for a plan; also, `lr` sets both rates."""
        if "lr" in changes:
            changes = dict.fromkeys(("g_lr", "d_lr"), changes.pop("lr")) | changes
        if changes.get("objective", self.objective) not in BCE_OBJECTIVES:
            changes.setdefault("soft_labels", 0.0)
        if changes.get("penalty") == "wgan-gp" and self.penalty != "wgan-gp":
            changes.setdefault("gamma", None)  # a weight tuned for R1 is far too small for it
        if isinstance(hidden := changes.get("d_hidden"), tuple | list):  # D may now be shallower
            changes.setdefault("label_after", min(self.label_after, max(len(hidden) - 1, 0)))
        return super().changed(**changes)


def suggestion(word: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    close = difflib.get_close_matches(word, choices, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(choices)}."


def _checked(entry: Field[Any], value: Any) -> Any:
    kind, (low, high) = entry.metadata["kind"], entry.metadata["range"]

    def in_range(number: Any, base: type) -> bool:
        return isinstance(number, base) and not isinstance(number, bool) and low <= number <= high

    if value is None and entry.default is None:
        return None
    if kind in (bool, str):
        valid, wanted = isinstance(value, kind), "true or false" if kind is bool else "text"
    elif kind is int:
        valid = in_range(value, numbers.Integral)
        wanted = f"a whole number from {low:,} to {high:,}"
    elif kind is float:
        valid, wanted = in_range(value, numbers.Real), f"a number from {low:g} to {high:g}"
    elif kind is list:
        valid = isinstance(value, tuple | list) and all(isinstance(x, str | int) for x in value)
        wanted = "a list of names"
    elif kind is tuple:
        valid = isinstance(value, tuple | list) and len(value) <= MOST_LAYERS
        valid = valid and all(in_range(width, numbers.Integral) for width in value)
        wanted = f"at most {MOST_LAYERS} widths, each from {low:,} to {high:,}"
    else:
        valid, wanted = value in kind, f"one of {', '.join(kind)}"
    if not valid:
        raise ValueError(f"{entry.name} must be {wanted}, not {value!r:.60}.")
    if kind in (tuple, list):
        return tuple(map(int if kind is tuple else str, value))
    return kind(value) if callable(kind) else value
