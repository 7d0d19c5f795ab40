import re

import pytest

from minigan.course import Course, grade, load_course, markup, new_course
from minigan.course.exercises import EXERCISES

OWN = '''"""The hinge loss: the mean of max(0, 1 - scores)."""

import numpy as np


def hinge(scores):
    # solution
    return np.maximum(1 - scores, 0).mean(), (scores < 1) / -scores.size
    # end


# marking
def cases(rng):
    for n in 1, 5:
        yield {"scores": rng.normal(size=(n, 1))}
'''


def everything_in(folder):
    return "\n".join(path.read_text("utf-8") for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("student", [None, "ann"])
def test_starters_get_zero(student, work, judge):
    for exercise in EXERCISES.values():
        (work / exercise.file).write_text(exercise.text(solved=False, student=student), "utf-8")
    for name in EXERCISES:
        share, feedback = judge(name)
        assert share == 0
        assert all(line.startswith("Not ") for line in feedback.splitlines()), feedback


def test_students_get_no_solution_model_answer_or_secret_seed(solved, tmp_path):
    new_course(tmp_path, load_course(solved), student="ann")
    given = everything_in(tmp_path)
    sources = "\n".join(markup.source(exercise.file) for exercise in EXERCISES.values())
    blocks = re.findall(r"# solution\n(.*?)# end", sources, re.S)
    lines = {line.strip() for block in blocks for line in block.splitlines()}
    answers = re.findall(r"^> (.*)", (solved / "QUESTIONS.md").read_text("utf-8"), re.M)
    assert len(blocks) > 30
    assert len(answers) > 20
    assert [text for text in [*lines, *answers] if len(text) > 20 and text in given] == []
    assert "12345" not in given
    assert given.count("Your answer:") == 13
    assert all(f"### {exercise.file}" in given for exercise in EXERCISES.values())


def test_nothing_is_overwritten(work, cli):
    before = everything_in(work)
    result = cli("new", work)
    assert result.exit_code == 1
    assert "nothing is overwritten" in result.output
    assert everything_in(work) == before


def test_a_choice_of_exercises_is_complete_in_itself(tmp_path):
    new_course(tmp_path, Course().only("conv"))
    assert {p.stem for p in tmp_path.glob("*.py")} == {"a3_conv", "a3_im2col", "a3_col2im"}
    assert "a1_dense" not in everything_in(tmp_path)
    assert [exercise.name for exercise in load_course(tmp_path).exercises] == ["conv"]


def test_a_teachers_own_exercise_and_points(work, tmp_path):
    (work / "own").mkdir()
    (work / "own/a2_hinge.py").write_bytes(OWN.replace("\n", "\r\n").encode("utf-8-sig"))
    (work / "course.toml").write_bytes("seed = 7\r\n[points]\r\nhinge = 2.5".encode("utf-8-sig"))
    course, student = load_course(work), tmp_path / "student"
    new_course(student, course)
    assert "maximum" not in everything_in(student)
    assert "def cases" not in everything_in(student)
    assert "The hinge loss" in (student / "HANDOUT.md").read_text("utf-8")
    (student / "a2_hinge.py").write_text(OWN.replace("/ -scores.size", "* -1.0"), "utf-8")
    assert grade(student).scores == grade(student, course).scores == {"hinge": 1.25}
    with pytest.raises(ValueError, match="needs --course"):  # a submission's own/ is never run
        grade(work)


@pytest.mark.parametrize("marker", ["# solution", "# end", "# marking"])
def test_an_own_exercise_that_would_leak_is_refused(marker, work):
    (work / "own").mkdir()
    (work / "own/a2_hinge.py").write_text(OWN.replace(marker, "# oops"), "utf-8")
    (work / "course.toml").write_text("[points]\nhinge = 2", "utf-8")
    with pytest.raises(ValueError, match=marker):
        load_course(work)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        ("sead = 1", "Did you mean 'seed'"),
        ("seed = -1", "whole number"),
        ("dense = 3", "below a line"),
        ("[points]\ndense = 3\nseed = 4", "above the line"),
        ("[points]\ndens = 3", "Did you mean 'dense'"),
        ("[points]\ndense = nan", "more than 0"),
        ("[points]\ndense = 2,5", "line 2"),
        ("[points]", "at least one"),
        ("visibility = 'secret'", "after_due_date"),
    ],
)
def test_bad_settings_are_named(text, words, tmp_path):
    (tmp_path / "course.toml").write_text(text, "utf-8")
    with pytest.raises(ValueError, match=words):
        load_course(tmp_path)
