"""What all of minigan's plots share."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

REAL, FAKE, JUDGE = "#0072b2", "#d55e00", "#009e73"  # told apart with colour blindness too


def new_figure(width: float, height: float, **options: Any) -> "Figure":
    """A figure that needs no display and leaves pyplot's state alone. Sizes are in inches."""
    from matplotlib.figure import Figure  # slow to import, and most commands never plot

    options.setdefault("layout", "constrained")
    return Figure(figsize=(width, height), **options)
