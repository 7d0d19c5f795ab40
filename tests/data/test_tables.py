from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minigan.data import load_data

POINTS = [[1.5, -2], [3, 0.25]]


@pytest.fixture
def load(tmp_path):
    def write_and_load(text, encoding="utf-8", **options):
        (tmp_path / "points.csv").write_bytes(text.encode(encoding))
        return load_data(tmp_path / "points.csv", **options)

    return write_and_load


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2\n3,0.25",
        "\ufeff1.5,-2\r\n3,0.25\r\n",
        "\ufeffx1,x2\r1.5, -2\r\r3, 2.5e-1\r,\r",
        '"x, in m","y"\n"1.5","-2"\n"3","0.25"\n',
        '"x\n(m)",y\n1.5,\u22122\n3,0.25\n',
        "x,y,\n1.5,-2,\n3,0.25,\n",
        "x,,y,notes,,\n1.5,,-2,,,\n3,,0.25,,,\n",
        "x;y\n1.5;-2\n3;0.25\n",
        "x;y\n1,5;-2\n3;0,25\n",
        "1,5\t-2\n3\t0,25\n",
        'x,y\n"1,5",-2\n3,"0,25"\n',
        "x\ty\n1.5\t-2\n3\t0.25\n",
        "sep=;\nx;y\n1,5;-2\n3;0,25\n",
        "sep=;\n1,5;-2\n3;0,25\n",
        "Results of run 3,\nExported, 2024-01-31\n,\nx,y\n1.5,-2\n3,0.25\n",
        "# made by savetxt\n 1.5  -2\n 3.0 0.25\n",
        ",x,y\n0,1.5,-2\n1,3,0.25\n",
        ",0,1\n0,1.5,-2\n1,3,0.25\n",
        "0,1\n1.5,-2.0\n3.0,0.25\n",
        "x,y,id\n1.5,-2,7\n3,0.25,8\n",
        "sample_id,x,y\n7,1.5,-2\n8,3,0.25\n",
        "x,PassengerId,y\n1.5,7,-2\n3,8,0.25\n",
        "name,x,y\ns1,1.5,-2\ns2,3,0.25\n",
        '"","x","y"\n"Mazda RX4",1.5,-2\n"Valiant",3,0.25\n',
        '"x" "y"\n"Mazda RX4" 1.5 -2\n"Valiant" 3 0.25\n',
        "x\ty\n1\t1.5\t-2\n2\t3\t0.25\n",
        "Na,Mg\n1.5,-2\n3,0.25\n",
        "OD,ID\n1.5,-2\n3,0.25\n",
    ],
)
def test_spellings_of_one_table(load, text):
    data = load(text)
    assert (data.samples.tolist(), data.labels) == (POINTS, None)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("x,Label,y\n1.5,1,-2\n3,0,0.25\n", ("0", "1")),
        ("x,y,label\n1.5,-2,10117\n3,0.25,10115\n", ("10115", "10117")),
        ("x,y,label\n1.5,-2,1_2\n3,0.25,12\n", ("12", "1_2")),
        ("# x,y,label\n1.5,-2,1.0\n3,0.25,0.0\n", ("0", "1")),
        ("# From the lab\n# x,y,label\n1.5 -2 1\n3 0.25 0\n", ("0", "1")),
        ("# x y label\n1.5 -2 1\n3 0.25 0\n", ("0", "1")),
        ('"x" "y" "label"\n1.5 -2 1\n3 0.25 0\n', ("0", "1")),
        ('"x" "y" "label"\n"1" 1.5 -2 "b c"\n"2" 3 0.25 "a"\n', ("a", "b c")),
        ("0,1,label\n1.5,-2,1\n3,0.25,0\n", ("0", "1")),
        ("x,y,species\n1.5,-2,Müller\n3,0.25,Möller\n", ("Möller", "Müller")),
        ("1.5,-2,b\n3,0.25,a\n", ("a", "b")),
        ('x,y,class\n1.5,-2,"b;c"\n3,0.25,a\n', ("a", "b;c")),
        ('x,y,class\n1.5,-2, rose\u0301\n3,0.25,"iris, blue"\n', ("iris, blue", "rosé")),
        ('x,y,class,remark\n1.5,-2,b,"late,\nwet"\n3,0.25,a,\n', ("a", "b")),
    ],
)
def test_spellings_of_a_labelled_table(load, text, names):
    data = load(text)
    assert (data.samples.tolist(), data.labels.tolist()) == (POINTS, [1, 0])
    assert data.class_names == names


def test_one_column_and_one_row(load):
    assert load("größe\n1\n2\n").samples.tolist() == [[1], [2]]
    assert load("0\n1.5\n2.0\n").samples.tolist() == [[1.5], [2]]
    assert load("1,2\n").samples.tolist() == [[1, 2]]


def test_one_line_says_what_was_read(load, tmp_path):
    data = load("id,x,y,kind,remark\n1,1.5,-2,b,late\n2,3,0.25,a,\n")
    assert (data.columns, data.label_column) == (("x", "y"), "kind")
    assert data.describe() == (
        f"2 points in 2 dimensions (x, y) from {tmp_path / 'points.csv'}, "
        "in 2 classes by kind: a, b; left out: id, remark"
    )


def test_columns_can_be_chosen(load):
    text = "site,y,depth,x,kind\nA,-2,?,1.5,b\nA,0.25,7,3,a\n"
    for columns in ("x, Y", ["x", "y"], "4,2"):
        data = load(text, columns=columns, label_column="kind")
        assert (data.samples.tolist(), data.labels.tolist()) == (POINTS, [1, 0])
        assert data.columns == ("x", "y")
    assert load(text, columns="x,y").labels is None
    assert load("1.5,-2,1\n3,0.25,0\n", label_column="3").samples.tolist() == POINTS
    assert load("id,label\n1.5,-2\n3,0.25\n", columns="id,label").samples.tolist() == POINTS
    assert load("land,2019,2020\nA,1.5,-2\nB,3,0.25\n", label_column="land").columns[0] == "2019"
    with pytest.raises(ValueError, match="no columns named 'z', among site, y"):
        load(text, columns="x,z")
    with pytest.raises(ValueError, match="only in a table"):
        load_data("ring", columns="x")


def test_rows_of_pixels(load):
    pixels = np.random.default_rng(0).integers(256, size=(3, 784))
    header = ",".join(["label", *(f"pixel{n}" for n in range(784))])

    def table(values):
        return "\n".join([header, *(",".join(map(str, [7, *row])) for row in values)])

    assert np.array_equal(load(table(pixels)).images, pixels.reshape(3, 28, 28, 1))
    assert np.array_equal(load(table(pixels / 255), size=28).images.reshape(3, -1), pixels)
    assert "--size 28" in load(table(pixels / 255)).describe()
    assert "--size 28" in load(table(pixels), pictures=False).describe()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no points"),
        ("x,y\n", "no points"),
        ("x,y\n\n1,2\n3\n4,5\n", "Line 4 is '3'"),
        ("x,y\n1\n2,3\n4,5\n", "Line 2"),
        ("x,y\n1,2\n3\n", "Line 2"),
        ("1,2\n3,\n", "Line 2"),
        ("x,label\n1,0\n2,NA\n", "Line 3"),
        ("x,y,label\n1,2\n3,4\n", "Line 2"),
        ("x,y,label\ncm,cm,none\n1,2,0\n", "Line 2"),
        ("1,2\n3,4\n5", "Line 3"),
        ("1,2\nnan,4\n", "Line 2"),
        ("1,2\n#N/A,4\n", "Line 2"),
        ("1,2\n1_0,4\n", "Line 2"),
        ("1,2o\n3,4\n", "Line 1"),
        ("NA,NA\n3,4\n", "Line 1"),
        ("x,share\n1,12%\n2,15%\n", "Line 2.*--columns"),
        ("x;y\n1,5;2\n1.234;4\n", "Line 3.*-1234,5"),
        ("x\ty\n1,234\t2\n3\t4\n", "decimals or thousands"),
        ("x\n1,5\n2,5\n", "decimals with a point"),
        ("A title\n1;2\n3;4\n", "Line 2"),
        ("x (m) y id\n1 2 3\n4 5 6\n", "Quote names"),
        ("name,x\na,1\nb,2\nc,4\nTotal,7\n", "Line 5.*total"),
        ("0,1\n5,2\n", "pandas"),
        ("land,2019,2020\nA,1.5,2\nB,3,4\n", "Line 1.*header"),
        ("x,site,kind\n1,A,b\n2,A,a\n", "site, kind.*--label-column"),
        ('x,label\n1,"a\n2,b\n3,c\n', "Line 2.*quote"),
        ('x,label\n1,"a\n2,b"\n3,c\n', "Line 2.*quote"),
    ],
)
def test_faults_are_named(load, text, message):
    with pytest.raises(ValueError, match=f"points.csv: .*{message}"):
        load(text)


@pytest.mark.parametrize("slip", ["1e999", "1|2", "", "x"])
def test_a_long_table_is_read_whole_and_its_first_fault_named(load, slip):
    lines = ["x,y,label", *(f"{n},{-n},{n % 3}" for n in range(1500))]
    data = load("\n".join(lines))
    assert data.samples.tolist() == [[n, -n] for n in range(1500)]
    assert data.labels.tolist() == [n % 3 for n in range(1500)]
    lines[1200:1202] = f"1,{slip},0", "1,2,3,4"
    with pytest.raises(ValueError, match=r"Line 1201 .*finite number"):
        load("\n".join(lines))


PIECES = [*',;\t "#|01', "\n", "\n", "1.5", "2,5", "1e308", "x", "id", "label", "NA", "sep="]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=20))
def test_any_text_loads_or_is_refused(load, pieces):
    with suppress(ValueError):
        assert np.isfinite(load("".join(pieces)).samples).all()


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_other_encodings_are_refused_with_the_remedy(load, encoding):
    with pytest.raises(ValueError, match=r"encoding is not UTF-8\. Save it as"):
        load("x,label\n1,Müller\n2,Möller\n", encoding)
