"""Training as a GIF: a row for each run, with its samples and the signal that G gets."""

from os import PathLike
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from ...training import atomic_write, output_path
from .frames import Frame, Source, frames, names, open_runs

SIDE, GAP, CAPTION = 400, 8, 28  # pixels
FRAME_MS, LAST_FRAME_MS = 250, 2000


def save_gif(*runs: Source, out: str | PathLike[str]) -> Path:
    """Write the animation of one or more runs, or their folders, and return its path."""
    opened = open_runs(runs)
    path = output_path(out, ".gif", data=[run.examples.source for run in opened])
    films = [list(frames(run, among=len(opened))) for run in opened]
    pages = []
    for step in sorted({frame.step for film in films for frame in film}):
        size = 2 * SIDE + 3 * GAP, len(films) * (CAPTION + SIDE + GAP)
        pages.append(Image.new("RGB", size, "white"))
        for row, (name, film) in enumerate(zip(names(opened), films, strict=True)):
            frame = next((frame for frame in reversed(film) if frame.step <= step), film[0])
            _draw_row(pages[-1], row * (CAPTION + SIDE + GAP), name, frame)
    first, *rest = (page.quantize(method=Image.Quantize.FASTOCTREE) for page in pages)
    durations = [FRAME_MS] * len(rest) + [LAST_FRAME_MS]
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as file:
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return path


def _draw_row(page: Image.Image, top: int, name: str, frame: Frame) -> None:
    panels = {f"{name[:30]}, step {frame.step:,}": frame.samples}
    panels["The signal that G gets"] = frame.signal_picture
    for column, (caption, picture) in enumerate(panels.items()):
        left = GAP + column * (SIDE + GAP)
        if picture:
            ImageDraw.Draw(page).text((left, top + 5), caption, "black", ImageFont.load_default(16))
            page.paste(ImageOps.contain(picture, (SIDE, SIDE)), (left, top + CAPTION))
