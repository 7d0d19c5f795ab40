"""Every built-in exercise, by name, in the order of the course."""

from ..exercise import Exercise
from . import basics, bugs, game, pictures, ring, stability

_ALL = [*basics.EXERCISES, *game.EXERCISES, *pictures.EXERCISES, *stability.EXERCISES]
EXERCISES: dict[str, Exercise] = {
    exercise.name: exercise
    for exercise in sorted([*_ALL, ring.RING, *bugs.HUNTS], key=lambda e: e.assignment)
}
