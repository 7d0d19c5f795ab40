import csv
import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from minigan.course import Course, export_gradescope, grade_class
from minigan.course.submission import read_submission

posix_only = pytest.mark.skipif(os.name != "posix", reason="Gradescope's scripts need bash")


def write_zip(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize(
    "files",
    [
        {"hw/hw/a1_bce.py": "mine", "__MACOSX/hw/._a1_bce.py": "junk", "hw/.DS_Store": "junk"},
        {"hw\\A1_BCE.PY": "mine"},
        {"a1_bce (1).py": "mine"},
        {"a1_bce.py.txt": "mine"},
        {"a1_bce.py": "mine", "old/a1_bce.py": "old", ".ipynb_checkpoints/a1_bce.py": "old"},
        {"a/a1_bce.py": "mine", "b/a1_bce.py": "mine"},
        {"../../a1_bce.py": "mine"},
    ],
)
def test_a_file_is_found_however_it_was_packed(files, tmp_path):
    write_zip(tmp_path / "moodle" / "hw.zip", files)
    for path in tmp_path / "moodle", tmp_path / "moodle" / "hw.zip":
        assert read_submission([path], ["a1_bce.py"]).text("a1_bce.py") == "mine"


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"a1_bce.py": "starter", "a1_bce (1).py": "mine"}, "Hand in only one"),
        ({"a1_bce.py": "#" * 2**21}, "limit of 1 MiB"),
        ({"a1_bce.py": ""}, "empty"),
    ],
)
def test_a_doubt_is_named(files, words, tmp_path):
    submission = read_submission([write_zip(tmp_path / "hw.zip", files)], ["a1_bce.py"])
    assert words in submission.problems["a1_bce.py"]


def test_a_class_is_marked_into_a_table_and_feedback(solved, tmp_path):
    bce, hunt = ((solved / name).read_bytes() for name in ("a1_bce.py", "a2_bug_layers.py"))
    handed = tmp_path / "class"
    write_zip(handed / "=1+1.zip", {"hw/a1_bce.py": bce})
    write_zip(handed / "Zoë_12_assignsubmission_file" / "hw.zip", {"a2_bug_layers.py": hunt})
    (handed / "canvas_7_100_a1_bce-2.py").write_bytes(bce)
    (handed / "canvas_7_101_a2_bug_layers.py").write_bytes(hunt)
    (handed / "damaged.zip").write_bytes(b"PK")
    (handed / "packed.rar").write_bytes(b"Rar!")
    (handed / "index.html").write_bytes(b"")
    course, out = Course().only("bce", "bug_layers"), tmp_path / "marks"
    grade_class(handed, course, out, progress=False)
    with (out / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["name"]: row for row in csv.DictReader(file)}
    assert {name: row["total"] for name, row in rows.items()} == {
        "'=1+1": "4",
        "Zoë_12_assignsubmission_file": "4",
        "canvas_7": "8",
        "damaged": "0",
        "packed": "0",
    }
    assert "another submission" in rows["canvas_7"]["notes"]
    assert "damaged" in rows["damaged"]["notes"]
    assert "a2_bug_layers.py is missing" in (out / "feedback/=1+1.txt").read_text("utf-8")
    with pytest.raises(ValueError, match="nothing is overwritten"):
        grade_class(handed, course, out)


def unpack(course, submission, root):
    export_gradescope(root / "autograder.zip", course)
    with zipfile.ZipFile(root / "autograder.zip") as archive:
        for name in "setup.sh", "run_autograder":
            assert archive.getinfo(name).external_attr >> 16 & 0o111
            assert b"\r" not in archive.read(name)
        archive.extractall(root / "source")
    shutil.copytree(submission, root / "submission")

    def run(script):
        environment = os.environ | {
            "AUTOGRADER_ROOT": str(root),
            "AUTOGRADER_PYTHON": sys.executable,
        }
        subprocess.run(["bash", root / "source" / script], cwd=root, env=environment, check=True)

    return run


@posix_only
def test_the_autograder_marks_by_the_teachers_settings_with_its_own_minigan(work, edit, tmp_path):
    (work / "course.toml").write_text("[points]\ndense = 999", "utf-8")
    edit(
        "dense",
        "import numpy as np",
        "import minigan, numpy as np\nassert 'source' in minigan.__file__",
    )
    run = unpack(Course(seed=5, visibility="hidden").only("dense", "bug_game"), work, tmp_path)
    python = tmp_path / "venv/bin/python"  # in place of setup.sh, which needs a package index
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n', "utf-8")
    python.chmod(0o755)
    run("run_autograder")
    results = json.loads((tmp_path / "results/results.json").read_text("utf-8"))
    assert (results["score"], results["visibility"]) == (10, "hidden")


@posix_only
@pytest.mark.slow
def test_both_of_the_autograders_scripts(solved, tmp_path):
    run = unpack(Course(seed=5), solved, tmp_path)
    run("setup.sh")
    run("run_autograder")
    assert json.loads((tmp_path / "results/results.json").read_text("utf-8"))["score"] == 100
