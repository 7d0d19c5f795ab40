"""Samples and generators as files for other programs and people."""

import csv
import errno
import os
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal
from PIL import Image

import minigan as mg
from minigan.cli import main
from minigan.data import to_bytes

PICTURES = np.random.default_rng(0).integers(0, 256, (20, 8, 8, 1), np.uint8)
TINY = {"steps": 3, "batch_size": 8, "preview_every": 0, "device": "cpu", "progress": False}


def minigan(line, *more):
    return CliRunner().invoke(main, [*line.split(), *map(str, more)], catch_exceptions=False)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    home = tmp_path_factory.mktemp("private")
    np.savez(home / "data.npz", samples=PICTURES, labels=np.resize(["cats", "../up"], 20))
    return mg.train("dcgan", home / "data.npz", out=home / "run", conditional=True, width=2, **TINY)


def test_a_picture_each_in_class_folders(run):
    assert minigan("sample -n 12 --out fakes/", run.path).exit_code == 0
    files = sorted(Path().rglob("*.png"), key=lambda file: file.name)
    folders = [["_._up", "cats"][k] for k in run.conditions(12)]
    assert files == [Path("fakes", name, f"{i:02}.png") for i, name in enumerate(folders)]
    for file, sample in zip(files, run.sample(12), strict=True):
        with Image.open(file) as picture:
            assert_array_equal(picture, to_bytes(sample)[..., 0])
    assert "nothing is overwritten" in minigan("sample --out fakes", run.path).stderr
    assert "name a folder" in minigan("sample --out fakes.csv", run.path).stderr


def test_chosen_columns_are_resumed_and_come_back_as_a_table_of_text_and_numbers():
    rows = [f"{i},{1.7e9 + i / 2},{i % 7},{['=1+1', 'Müller'][i % 2]}" for i in range(20)]
    Path("t.csv").write_text("\n".join(["unused,time,@y,kind", *rows]), "utf-8")
    line = "train ring --data t.csv --columns time,@y --label-column kind --conditional --steps 2"
    assert minigan(line + " --preview-every 0 --out run").exit_code == 0
    assert minigan("resume run --steps 3").exit_code == 0
    assert minigan("sample run -n 9 --out fakes.csv").exit_code == 0
    header, *rows = csv.reader(Path("fakes.csv").read_text("utf-8-sig").splitlines())
    run = mg.load_run("run")
    assert header == ["time", "'@y", "kind"]
    assert [row[2] for row in rows] == [["'=1+1", "Müller"][k] for k in run.conditions(9)]
    assert_array_equal(np.array(rows)[:, :2].astype(float), run.sample(9))
    assert "training data" in minigan("sample run --out t.csv").stderr
    assert "a run keeps" in minigan("sample run --out run/metrics.csv").stderr
    assert "name a .csv" in minigan("sample run --out fakes/").stderr
    mg.train("ring", mg.load_data("t.csv", columns=["@y"], label_column="kind"), out="y", **TINY)
    assert mg.resume("y", steps=4, device="cpu").examples.columns == ("@y",)


def test_an_export_gives_the_runs_samples_and_holds_none_of_its_data(run):
    assert minigan("export --out g.npz", run.path).exit_code == 0
    content = Path("g.npz").read_bytes()
    assert not any(picture.tobytes() in content for picture in PICTURES)
    assert b"private" not in content
    assert b"discriminator/" not in content
    assert_array_equal(mg.load_run("g.npz").sample(5), run.sample(5))
    assert minigan("sample g.npz --label cats --out a.png").exit_code == 0
    assert minigan("latent g.npz classes").exit_code == 0
    assert Path("g-latent/classes.png").exists()
    for line in "evaluate", "trace", "report", "train dcgan --from":
        assert "needs its run" in minigan(line, "g.npz").stderr
    assert "a run keeps" in minigan("export --out", run.path / "checkpoint.npz", run.path).stderr
    assert "name its folder" in minigan("sample --out a.png", run.path / "checkpoint.npz").stderr


def test_an_export_keeps_the_units_but_not_the_conditions():
    points, conditions = np.random.default_rng(0).normal([1.7e9, 0], 9, (2, 50, 2))
    run = mg.train("ring", points, conditions, conditional=True, **TINY)
    content = mg.export(run, "g.npz").read_bytes()
    assert not any(value.tobytes() in content for value in np.append(points, conditions))
    assert "--label" in minigan("sample g.npz --out a.png").stderr
    for out in "a.png", "a.npy":
        assert minigan("sample g.npz -n 5 --label 1700000003,2 --out", out).exit_code == 0
    assert_array_equal(np.load("a.npy"), run.sample(5, label=[1700000003, 2]))


@pytest.mark.parametrize(
    "line",
    [
        "sample --out keep.png", "sample --out keep.npy", "export --out keep.npz",
        "evaluate -n 10 --sheet keep.png", "latent classes --out keep.png",
        "latent classes --out keep.gif", "trace --out keep.svg", "report --out keep.html",
    ],
)  # fmt: skip
def test_a_full_disk_keeps_the_old_file(run, monkeypatch, line):
    def fsync(file):
        raise OSError(errno.ENOSPC, "No space left on device")

    command, *words = line.split()
    Path(words[-1]).write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fsync)
    assert f"{words[-1]}: No space left" in minigan(command, run.path, *words).stderr
    assert [file.read_bytes() for file in Path().iterdir()] == [b"old"]


@pytest.mark.parametrize("flip", [False, True])
def test_the_line_before_training_tells_of_mirroring(caplog, flip):
    caplog.set_level("INFO", "minigan")
    mg.train("dcgan", PICTURES, width=2, flip=flip, **TINY)
    assert ("mirrored" in caplog.messages[0]) == flip


def test_mirrored_copies_are_found_in_a_run_that_mirrors(monkeypatch):
    run = mg.train("dcgan", PICTURES, width=2, flip=True, **TINY)
    monkeypatch.setattr(run, "sample", lambda n, **_: PICTURES[:, :, ::-1] / 127.5 - 1)
    assert mg.evaluate(run).scores["copies"][1:3] == (1, 0)


def test_networks_of_your_own_are_exported():
    def build(seed):
        G = mg.Sequential(mg.Dense(2, 4, rng=seed), mg.BatchNorm(4), mg.Dense(4, 2, rng=seed))
        return mg.GAN(G, mg.Sequential(mg.Dense(2, 1, rng=seed)), latent=2)

    run = mg.train(build(0), "ring", **TINY)
    assert_array_equal(mg.load_run(mg.export(run, "g.npz"), gan=build(1)).sample(5), run.sample(5))


def test_starting_from_a_picture_run_brings_new_pictures_to_its_size(run):
    larger = np.zeros((4, 20, 20, 3), np.uint8)
    tuned = mg.train("dcgan", larger, [0, 1, 0, 1], start_from=run.path, lr=0, **TINY)
    assert tuned.examples.sample_shape == (8, 8, 1)
    for name, weights in run.gan.discriminator.params.items():
        assert_array_equal(tuned.gan.discriminator.params[name], weights)


def test_a_run_that_starts_from_another_reads_its_table_alike():
    Path("t.csv").write_text("".join(f"{i / 3},{i / 7},{i * i},{i % 2}\n" for i in range(20)))
    mg.train("ring", "t.csv", columns=[1, 2], label_column="4", out="old", **TINY)
    mg.train("ring", start_from="old", out="new", **TINY)
    assert mg.resume("new", steps=4, device="cpu").examples.sample_shape == (2,)
    other = mg.train("ring", start_from="old", columns=[2, 3], **TINY)
    assert other.examples.samples.max() == 19 * 19


def test_columns_are_never_ignored_for_a_table_that_is_read_already():
    Path("t.csv").write_text("a,b,c\n" + "".join(f"{i / 3},{i / 7},{i * i}\n" for i in range(20)))
    table = mg.load_data("t.csv")
    for choice in {"columns": ["a"]}, {"label_column": "c"}:
        with pytest.raises(ValueError, match="give the file"):
            mg.load_data(table, **choice)
        with pytest.raises(ValueError, match="give the file"):
            mg.train("ring", table, **choice, **TINY)
    part = mg.train("ring", table.rows(slice(10)), **TINY)
    assert len(mg.train("ring", start_from=part, **TINY).load_data()) == 10
    mg.train("ring", "t.csv", columns=[1, 2], out="old", **TINY)
    chosen = mg.load_data("t.csv", columns=[1, 2])
    assert mg.resume("old", steps=4, data=chosen, device="cpu").step == 4


def test_an_export_does_not_replace_a_snapshot(run):
    snapshot = run.path / "snapshots" / "0000000.npz"
    assert "a run keeps" in minigan("export --out", snapshot, run.path).stderr


def test_a_class_named_by_a_negative_number_stays_a_number_in_a_table():
    points = np.arange(16.0).reshape(8, 2)
    mg.train("ring", points, ["-1", "-x"] * 4, conditional=True, out="run", **TINY)
    assert minigan("sample run -n 30 --out fakes.csv").exit_code == 0
    _, *rows = csv.reader(Path("fakes.csv").read_text().splitlines())
    assert {row[2] for row in rows} == {"-1", "'-x"}
