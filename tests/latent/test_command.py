import runpy
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import minigan as mg
from minigan.cli import main


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    pictures = np.random.default_rng(0).integers(0, 256, (8, 6, 6, 3), np.uint8)
    return mg.train(
        "cgan", pictures, ["$\\x$", "cat"] * 4, out=tmp_path_factory.mktemp("run"), steps=1,
        latent=4, g_hidden=(8,), d_hidden=(8,), progress=False,
    ).path  # fmt: skip


def latent(folder, words, *more):
    return CliRunner().invoke(main, ["latent", str(folder), *words.split(), *map(str, more)])


def test_the_tour(folder):
    result = latent(folder, "")
    assert result.exit_code == 0, result.output
    assert len(list((folder / "latent").iterdir())) == result.output.count("Wrote") == 11
    with Image.open(folder / "latent" / "interpolate.gif") as animation:
        assert animation.n_frames == 48


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("sweep --along thickness+slant", "sweep --along thickness-slant"),
        ("sweep --like 1,2", "sweep --like 1,2 --unlike 3"),
        ("interpolate --linear", "interpolate --spherical"),
        ("average --like 1,2 --label cat", "average --like 1,3 --label cat"),
    ],
)
def test_options_change_the_picture(folder, tmp_path, one, other):
    for words, name in (one, "a.gif"), (other, "b.gif"):
        assert latent(folder, words, "--out", tmp_path / name).exit_code == 0
    assert (tmp_path / "a.gif").read_bytes() != (tmp_path / "b.gif").read_bytes()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("groups --steps 3", "--steps does not apply to groups"),
        ("--along slant", "name a VIEW"),
        ("--out a.png", "must be a folder"),
        ("sweep --out a.jpg", ".png or .gif"),
        ("sweep --like 100", "0 to 99"),
        ("sweep --unlike 1", "--like"),
        ("sweep --along 2*slant", "a sum such as"),
        ("sweep --label dog", "no class 'dog'"),
        ("average", "--like"),
    ],
)
def test_mistakes_get_a_sentence(folder, words, message):
    result = latent(folder, words)
    assert result.exit_code == 1
    assert message in result.output


@pytest.mark.parametrize("quick", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_the_tag_example(monkeypatch, tmp_path, quick):
    monkeypatch.setenv("MINIGAN_QUICK", "1" * quick)
    monkeypatch.chdir(tmp_path)
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "tags_from_pictures.py"))
    example["plt"].close("all")
    assert example["tags"].shape == (10_000, 13)
    assert quick or min(example["accuracy"].values()) > 0.88
