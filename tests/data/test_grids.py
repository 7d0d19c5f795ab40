import numpy as np
import pytest
from PIL import Image

from minigan.data import picture_grid, save_grid, to_bytes, to_floats

LEVELS = np.arange(256, dtype=np.uint8)


def test_every_level_comes_back():
    floats = to_floats(LEVELS)
    assert floats.dtype == np.float32
    assert np.array_equal(floats, LEVELS.astype(np.float32) / 127.5 - 1)
    assert np.array_equal(to_bytes(floats), LEVELS)


def test_bytes_are_clipped_and_rounded():
    floats = np.array([-1.01, 1.01, 0.999, -0.999, np.inf, np.nan])
    assert to_bytes(floats).tolist() == [0, 255, 255, 0, 255, 0]


@pytest.mark.parametrize(
    ("count", "columns", "shape"), [(1, None, (1, 1)), (7, None, (3, 3)), (20, 10, (2, 10))]
)
def test_a_grid_holds_every_picture_row_by_row(count, columns, shape):
    pictures = np.random.default_rng(0).integers(256, size=(count, 4, 6, 3), dtype=np.uint8)
    sheet = picture_grid(to_floats(pictures), columns)
    tiles = sheet[2:, 2:].reshape(shape[0], 6, shape[1], 8, 3)[:, :4, :, :6]
    assert np.array_equal(tiles.swapaxes(1, 2).reshape(-1, 4, 6, 3)[:count], pictures)


def test_a_saved_grid_is_enlarged_without_blur(tmp_path):
    pictures = np.resize(LEVELS, (3, 28, 28, 1))
    save_grid(pictures, tmp_path / "new" / "grid.png")
    saved = np.asarray(Image.open(tmp_path / "new" / "grid.png"))
    assert np.array_equal(saved, picture_grid(pictures)[..., 0].repeat(2, 0).repeat(2, 1))


@pytest.mark.parametrize(
    ("pictures", "columns"),
    [
        (np.zeros((0, 4, 4, 1)), None),
        (np.zeros((5, 2)), None),
        (np.zeros((1, 4, 4, 1), int), None),
        (np.zeros((1, 4, 4, 1)), 0),
    ],
)
def test_a_grid_refuses(pictures, columns):
    with pytest.raises(ValueError, match="A grid needs"):
        picture_grid(pictures, columns)
