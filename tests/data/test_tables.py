import pytest

from minigan.data import load_data

POINTS = [[1.5, -2], [3, 0.25]]


@pytest.fixture
def load(tmp_path):
    def write_and_load(text, encoding="utf-8"):
        (tmp_path / "points.csv").write_bytes(text.encode(encoding))
        return load_data(tmp_path / "points.csv")

    return write_and_load


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2\n3,0.25",
        "\ufeff1.5,-2\r\n3,0.25\r\n",
        "\ufeffx1,x2\r1.5, -2\r\r3, 2.5e-1\r,\r",
        '"x, in m","y"\n"1.5","-2"\n"3","0.25"\n',
        "x,y,\n1.5,-2,\n3,0.25,\n",
        "x;y\n1.5;-2\n3;0.25\n",
        "x\ty\n1.5\t-2\n3\t0.25\n",
        "# made by savetxt\n 1.5  -2\n 3.0 0.25\n",
        ",x,y\n0,1.5,-2\n1,3,0.25\n",
        ",0,1\n0,1.5,-2\n1,3,0.25\n",
    ],
)
def test_spellings_of_one_table(load, text):
    assert load(text).samples.tolist() == POINTS


def test_one_column_one_row_and_a_header_in_another_encoding(load):
    assert load("größe\n1\n2\n", "cp1252").samples.tolist() == [[1], [2]]
    assert load("1,2\n").samples.tolist() == [[1, 2]]


def test_labels_may_be_names(load):
    data = load('x,y,class\n1.5,-2, rosé\n3,0.25,"iris, blue"\n')
    assert (data.samples.tolist(), data.labels.tolist()) == (POINTS, [1, 0])
    assert data.class_names == ("iris, blue", "rosé")


def test_a_label_column(load):
    data = load("x,Label,y\n1.5,1,-2\n3,0,0.25\n")
    assert (data.samples.tolist(), data.labels.tolist()) == (POINTS, [1, 0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no points"),
        ("x,y\n", "no points"),
        ("x,y\n\n1,2\n3\n4,5\n", "Line 4 is '3'"),
        ("1,2\n3,\n", "Line 2"),
        ("x,label\n1,0\n2,NA\n", "Line 3"),
        ("x,y,label\n1,2\n3,4\n", "Line 2|header"),
        ("1,2\n3,4\n5", "Line 3"),
        ("1,2\nnan,4\n", "Line 2"),
        ("1,2\n#N/A,4\n", "Line 2"),
        ("1,2o\n3,4\n", "Line 1"),
        ("NA,NA\n3,4\n", "Line 1"),
        ("1,5;2,5\n3;4\n", "Line 1"),
        ("x\n1,5\n2,5\n", "decimals with a point"),
        ("0,1\n1.5,2\n", "pandas"),
    ],
)
def test_faults_are_named(load, text, message):
    with pytest.raises(ValueError, match=f"points.csv: .*{message}"):
        load(text)


def test_utf16_is_refused_with_the_remedy(load):
    with pytest.raises(ValueError, match="UTF-8"):
        load("1,2\n", "utf-16")
