import numpy as np
import pytest
from click.testing import CliRunner
from layers.helpers import normal

import minigan as mg
from minigan.cli import main
from minigan.study.checks import check_recipe


def check(*arguments):
    result = CliRunner().invoke(main, ["check", *arguments], catch_exceptions=False)
    return result.exit_code, result.output


def test_with_no_recipe_everything_built_in_passes(device):
    status, output = check("--device", device)
    assert status == 0 and output.isascii() and "FAILED" not in output
    for name in "BatchNorm", "loss bce", "objective relativistic", "wgan-gp", "checks passed":
        assert name in output


def test_a_recipe_takes_data_and_settings(tmp_path, device):
    np.save(tmp_path / "points.npy", 100 + 20 * normal(50, 3))
    flags = "--d-hidden", "5", "--g-hidden", "4", "--penalty", "wgan-gp", "--device", device
    status, output = check("ring", "--data", str(tmp_path / "points.npy"), *flags)
    assert status == 0
    assert all(name in output for name in ["Dense(3, 5)", "Rescale", "D's step", "G's step"])


def test_a_bug_fails_its_rows_and_the_command(monkeypatch):
    monkeypatch.setattr(mg.Dense, "input_gradient", lambda self, dy, x: -dy @ self.W.T)
    status, output = check("gaussian-classic", "--d-hidden", "3", "--g-hidden", "3")
    assert status == 1 and "Dense(3, 1): dx is wrong" in output and "sign is wrong" in output
    assert output.count("FAILED") == 6 and "2 of 8 checks passed" in output


@pytest.mark.parametrize(
    ("arguments", "message"), [(["rnig"], "Did you mean 'ring'"), (["--gamma", "1"], "a recipe")]
)
def test_mistakes_get_a_sentence(arguments, message):
    status, output = check(*arguments)
    assert status == 1 and message in output


@pytest.mark.parametrize("recipe", ["dcgan", "dcgan-classic", "anime-classic"])
def test_narrow_picture_recipes(recipe):
    pictures = np.random.default_rng(0).integers(0, 256, (4, 16, 16, 3), np.uint8)
    settings = {"size": 16, "width": 1, "latent": 2, "d_hidden": (2,), "conditional": True}
    table = check_recipe(recipe, pictures, np.arange(4) % 2, **settings)
    assert table.failures == {} and len(table.rows) > 10


@pytest.mark.slow
@pytest.mark.parametrize("recipe", mg.RECIPES)
def test_every_recipe_at_full_size(recipe, device):
    assert check_recipe(recipe, device=device).failures == {}
