import csv
import io
import json
import zipfile
from contextlib import ExitStack

import pytest

from minigan.course import Course, grade_class, new_course
from minigan.course.exports import read_class
from minigan.course.roster import find, read_roster
from minigan.course.submission import read_submission

COURSE = Course(seed=5).only("bce", "adam")
BCE, ADAM = (exercise.text(solved=True) for exercise in COURSE.exercises)


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def write_zip(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(zipped(files))
    return path


def gradebook(handed, course=COURSE, **options):
    out = handed.with_name(f"marks of {handed.name}")
    grade_class(handed, course, out, progress=False, **options)
    with (out / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file)), out


def totals(rows):
    return sorted((row["name"], row["id"], row["total"]) for row in rows)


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
        {"a1_bce_final.py": "mine"},
        {"Copy of Bob A1-BCE v2.py": "mine"},
        {"a1_bce.py": "mine", "a1_bce_old.py": "old", "test_a1_bce.py": "tests"},
        {"a1_bce.py": COURSE.starters["a1_bce.py"], "done/a1_bce_final.py": "mine"},
        {"notes.py": "other", "a.zip": zipped({"b.zip": zipped({"a1_bce.py": "mine"})})},
        {"a1_bce.py": "mine", "broken.zip": "PK", "broken.ipynb": "[]"},
    ],
)
def test_a_file_is_found_however_it_was_packed(files, tmp_path):
    write_zip(tmp_path / "moodle" / "hw.zip", files)
    for path in tmp_path / "moodle", tmp_path / "moodle" / "hw.zip":
        assert read_submission([path], ["a1_bce.py"], COURSE.starters).text("a1_bce.py") == "mine"


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"a1_bce.py": "one", "a1_bce (1).py": "mine"}, "Hand in only one"),
        ({"a1_bce.py": "#" * 2**21}, "limit of 1 MiB"),
        ({"a1_bce.py": ""}, "empty"),
    ],
)
def test_a_doubt_is_named(files, words, tmp_path):
    submission = read_submission([write_zip(tmp_path / "hw.zip", files)], ["a1_bce.py"])
    assert words in submission.problems["a1_bce.py"]


def test_a_file_that_is_passed_over_is_named(tmp_path):
    files = {"a3_conv_transpose_final.py": "t", "a3_conv_v2.py": "import utils", "utils.py": "u"}
    files |= {"solution.py": "s", "report.pdf": "r", "old/a3_conv_v1.py": "o", "HANDOUT.md": "h"}
    submission = read_submission([write_zip(tmp_path / "hw.zip", files)], ["a3_conv.py"])
    assert submission.text("a3_conv.py") == "import utils"
    names = "old/a3_conv_v1.py", "report.pdf", "solution.py"
    assert sorted(submission.passed_over) == [f"hw.zip/{name}" for name in names]


def test_zips_within_zips_have_a_limit(tmp_path):
    files = {"a1_bce.py": "mine"}
    for _ in range(30):
        files = {"z.zip": zipped(files)}
    submission = read_submission([write_zip(tmp_path / "hw.zip", files)], ["a1_bce.py"])
    assert "limit of 20 zips" in submission.problems["a1_bce.py"]


EXPORTS = {
    "Moodle": (
        {
            "Zoë Ng_12_assignsubmission_file_/hw.zip": zipped(
                {"a1_bce.py": BCE, "a1_adam_final.py": ADAM}
            ),
            "Zoë Ng_12_assignsubmission_onlinetext_/onlinetext.html": "hello",
            "Bob Li_13_assignsubmission_file/bob_a1_bce.py": BCE,
            "Bob Li_14_assignsubmission_file_a1_adam.py": ADAM,
        },
        [("Bob Li", "13", "4"), ("Bob Li", "14", "6"), ("Zoë Ng", "12", "10")],
    ),
    "Canvas": (
        {
            "ngzoe_LATE_7_100_a1_bce-2.py": "from helpers import *",
            "ngzoe_LATE_7_101_helpers-1.py": BCE,
            "libob_8_102_hw_1_2_final.zip": zipped({"hw/a1_adam.py": ADAM}),
            "oddcy_9_link.html": "a link",
        },
        [("libob", "8", "6"), ("ngzoe", "7", "4"), ("oddcy", "9", "0")],
    ),
    "Blackboard": (
        {
            "HW_2_z_ng_attempt_2027-01-03-10-11-13.txt": "Name: Zoë Ng (z_ng)\r\nAssignment: HW_2",
            "HW_2_z_ng_attempt_2027-01-03-10-11-13_a1_bce.py": "an older try",
            "HW_2_z_ng_attempt_2027-01-03-10-11-13_a1_adam.py": ADAM,
            "HW_2_z_ng_attempt_2027-01-04-09-00-00_a1_bce.py": BCE,
            "HW_2_b_ng_attempt_2027-01-03-10-11-13_a1_adam.py": ADAM,
        },
        [("Zoë Ng", "z_ng", "10"), ("b_ng", "b_ng", "6")],
    ),
    "by hand": (
        {"bob_a1_bce.py": BCE, "bob_a1_adam.py": ADAM, "zoe/week1/a1_bce.py": BCE},
        [("bob", "", "10"), ("zoe", "", "4")],
    ),
    "named zips": (
        {
            "hw_a1_bob.zip": zipped({"a1_bce.py": BCE}),
            "hw_a1_zoe.zip": zipped({"a1_adam.py": ADAM}),
        },
        [("hw_a1_bob", "", "4"), ("hw_a1_zoe", "", "6")],
    ),
}


@pytest.mark.parametrize("site", EXPORTS)
def test_a_class_is_marked_as_it_was_downloaded(site, tmp_path):
    files, expected = EXPORTS[site]
    assert totals(gradebook(write_zip(tmp_path / "class.zip", files), jobs=1)[0]) == expected


@pytest.mark.parametrize("site", EXPORTS)
def test_the_students_are_the_same_when_unpacked_or_packed_again(site, tmp_path):
    files, expected = EXPORTS[site]
    with zipfile.ZipFile(write_zip(tmp_path / "class.zip", files)) as archive:
        archive.extractall(tmp_path / "folder")
    wrapped = write_zip(tmp_path / "again.zip", {f"class/{name}": c for name, c in files.items()})
    twice = write_zip(tmp_path / "twice.zip", {"class.zip": zipped(files)})
    for path in tmp_path / "folder", wrapped, twice:
        with ExitStack() as stack:
            students, nobodys = read_class(path, stack)
        assert (sorted((s.name, s.id) for s in students), nobodys) == (
            [e[:2] for e in expected],
            [],
        )


def test_odd_files_stop_nothing_and_every_zero_has_its_reason(solved, tmp_path):
    hunt, handed = (solved / "a2_bug_layers.py").read_bytes(), tmp_path / "class"
    write_zip(handed / "=1+1.zip", {"hw/a1_bce.py": BCE, "a2_bug_layers.py": hunt})
    write_zip(handed / "ann" / "hw.zip", {"a1_bce.py": "def f(:", "a2_bug_layers.py": hunt})
    (handed / "empty").mkdir()
    for name in "damaged.zip", "packed.rar", "index.html", "a1_bce.py":
        (handed / name).write_bytes(b"PK")
    course = Course().only("bce", "bug_layers")
    table, out = gradebook(handed, course)
    rows = {row["name"]: row for row in table}
    for name, total, words in [
        ("'=1+1", "8", "The ID teacher is in another submission too"),
        ("ann", "4", "0 for bce: Syntax error in line 1"),
        (
            "damaged",
            "0",
            "0 for bce, bug_layers: The file is missing. damaged.zip: It is cut short",
        ),
        ("packed", "0", "Passed over: packed.rar"),
        ("empty", "0", "an empty or unreadable folder"),
    ]:
        assert (rows[name]["total"], words in rows.pop(name)["notes"]) == (total, True), name
    assert not rows
    assert (out / "passed-over.txt").read_text("utf-8").split()[-2:] == ["a1_bce.py", "index.html"]
    assert "Total: 8 / 8" in (out / "feedback/=1+1.txt").read_text("utf-8")
    with pytest.raises(ValueError, match="nothing is overwritten"):
        grade_class(handed, course, out)


@pytest.mark.parametrize(
    ("site", "text", "ids"),
    [
        (
            "Moodle",
            "Identifier,Full name,ID number\nParticipant 14,Bob Li,b2\n"
            "Participant 13,Bob Li,b1\nParticipant 12,Zoe Ng,z",
            ["z", "b1", "b2"],
        ),
        (
            "Moodle",
            "Spring\r\n\r\nFirst name;Surname;ID number\r\nZoë;Ng;13\r\nBob;Li;1\r\nBob;Li;12",
            ["13", None, None],
        ),
        (
            "Canvas",
            'Student,ID,SIS User ID\n  Points Possible,,\n"Ng, Zoë",7,007\n"Li, Robert",8,008',
            ["007", "008", None],
        ),
        (
            "Blackboard",
            '"Last Name"\t"First Name"\t"Username"\t"Student ID"\nNg\tBo\tB_NG\t2\nNg\tZo\tz_ng\t1',
            ["1", "2"],
        ),
        (
            "by hand",
            "name,email\nBob Li,bob@example.org\nZoë Ng,zoe@example.org",
            ["bob@example.org", "zoe@example.org"],
        ),
    ],
)
def test_a_roster_is_matched_by_name_or_id_and_never_guessed(site, text, ids, tmp_path):
    (tmp_path / "roster.csv").write_bytes(text.encode("utf-8-sig"))
    roster = read_roster(tmp_path / "roster.csv")
    with ExitStack() as stack:
        students, _ = read_class(write_zip(tmp_path / "class.zip", EXPORTS[site][0]), stack)
    found = [person and person.ids[0] for person in (find(s, roster) for s in students)]
    assert sorted(found, key=str) == sorted(ids, key=str)


@pytest.mark.parametrize(
    ("content", "words"),
    [(b"", "headings"), (b"Ann,1\nBob,2", "headings"), ("name,id".encode("utf-16"), "UTF-8")],
)
def test_a_bad_roster_is_named(content, words, tmp_path):
    (tmp_path / "roster.csv").write_bytes(content)
    with pytest.raises(ValueError, match=f"roster.csv.*{words}"):
        read_roster(tmp_path / "roster.csv")


def test_the_gradebook_follows_the_roster_and_answers_are_collected(tmp_path):
    new_course(tmp_path / "files", COURSE)
    new_course(tmp_path / "colab", COURSE, notebooks=True)
    page = (tmp_path / "files/QUESTIONS.md").read_text("utf-8")
    page = page.replace(
        "Your answer:", "Your answer: The mean is in dy.\n\n**2** terms.\nA sum.", 1
    )
    notebook = json.loads((tmp_path / "colab/week1.ipynb").read_text("utf-8"))
    notebook["cells"].append({"cell_type": "markdown", "source": ["Adam ignores scale."]})
    handed = {"ngzoe_7_1_QUESTIONS-1.md": page.replace("\n", "\r\n"), "ngzoe_7_2_a1_bce.py": BCE}
    handed |= {"libob_8_3_week1.ipynb": json.dumps(notebook), "odd_9_4_a1_bce.py": BCE}
    (tmp_path / "roster.csv").write_text("name,id\nZoë Ng,007\nBob Li,s2\nCy Oh,s3", "utf-8")
    rows, out = gradebook(write_zip(tmp_path / "class.zip", handed), roster=tmp_path / "roster.csv")
    assert totals(rows) == [
        ("Bob Li", "s2", "0"),
        ("Cy Oh", "s3", "0"),
        ("Zoë Ng", "007", "4"),
        ("odd", "9", "4"),
    ]
    notes = {row["name"]: row["notes"] for row in rows}
    assert notes["Cy Oh"] == "0 for bce, adam: Nothing was handed in."
    assert "roster" in notes["odd"]
    first, last = ((out / f"answers/{n}.txt").read_text("utf-8") for n in ("1.1", "1.3"))
    assert "=== Zoë Ng (007)\n    The mean is in dy.\n\n    **2** terms.\n    A sum.\n" in first
    assert "=== Bob Li (s2)\n    (no answer)\n" in first
    assert "=== Bob Li (s2)\n    Adam ignores scale.\n" in last


def test_a_name_that_starts_with_a_minus_stays_text(tmp_path):
    write_zip(tmp_path / "class" / "-007.zip", {"a1_bce.py": BCE})
    table, _ = gradebook(tmp_path / "class", Course().only("bce"))
    assert [row["name"] for row in table] == ["'-007"]
