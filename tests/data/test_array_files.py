import gzip
import io
import struct
import tracemalloc
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from minigan.data import load_data, read_arrays
from minigan.data.limits import HARMLESS_BYTES

IMAGES = np.random.default_rng(0).integers(256, size=(3, 5, 6), dtype=np.uint8)
LABELS = np.array([1, 0, 2], np.uint8)
fuzz = settings(max_examples=100, deadline=None, derandomize=True, database=None)


def idx(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()


def saved(save, *arrays, **named):
    file = io.BytesIO()
    save(file, *arrays, **named)
    return file.getvalue()


def npy_header(shape, descr="<f4"):
    header = {"descr": descr, "fortran_order": False, "shape": shape}
    return saved(np.lib.format.write_array_header_1_0, header)


def zipped(content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("x.npy"), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def assert_loaded(data):
    assert np.array_equal(data.images[..., 0], IMAGES) and np.array_equal(data.labels, LABELS)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@pytest.mark.parametrize("dash", "-.")
@pytest.mark.parametrize(("pack", "suffix"), [(bytes, ""), (gzip.compress, ".gz"), (bytes, ".gz")])
def test_idx_folders(tmp_path, dash, pack, suffix):
    for split, count in (("train", 3), ("t10k", 2)):
        (tmp_path / f"{split}-images{dash}idx3-ubyte{suffix}").write_bytes(
            pack(idx(IMAGES[:count]))
        )
        (tmp_path / f"{split}-labels{dash}idx1-ubyte{suffix}").write_bytes(
            pack(idx(LABELS[:count]))
        )
    assert_loaded(load_data(tmp_path))
    assert load_data(tmp_path / f"t10k-images{dash}idx3-ubyte{suffix}").labels.tolist() == [1, 0]


def test_idx_mistakes(tmp_path):
    (tmp_path / "a-train-images-idx3-ubyte").write_bytes(idx(IMAGES))
    assert load_data(tmp_path).labels is None
    (tmp_path / "a-train-labels-idx1-ubyte").write_bytes(idx(LABELS[:2]))
    with pytest.raises(ValueError, match="3 samples but 2 labels"):
        load_data(tmp_path)
    with pytest.raises(ValueError, match="holds labels"):
        load_data(tmp_path / "a-train-labels-idx1-ubyte")
    (tmp_path / "b-train-images-idx3-ubyte").write_bytes(idx(IMAGES))
    with pytest.raises(ValueError, match="several"):
        load_data(tmp_path)


@pytest.mark.parametrize(
    "arrays",
    [
        {"x_train": IMAGES, "y_train": LABELS, "x_test": IMAGES[:1], "y_test": LABELS[:1]},
        {"train_images": IMAGES, "train_labels": LABELS[:, None], "val_images": IMAGES[:1]},
        {"X": IMAGES, "y": LABELS},
        {"arr_0": IMAGES, "arr_1": LABELS},
    ],
)
def test_usual_keys(tmp_path, arrays):
    np.savez_compressed(tmp_path / "a.npz", **arrays)
    assert_loaded(load_data(tmp_path / "a.npz"))


def test_class_names_and_lone_arrays(tmp_path):
    np.savez(tmp_path / "a.npz", images=IMAGES, labels=LABELS, class_names=["x", "b", "c"])
    assert load_data(tmp_path / "a.npz").class_names == ("x", "b", "c")
    np.savez(tmp_path / "b.npz", faces=IMAGES)
    np.save(tmp_path / "b.npy", IMAGES)
    assert_loaded(load_data(tmp_path / "b.npz", LABELS))
    assert_loaded(load_data(tmp_path / "b.npy", LABELS))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.npz", saved(np.savez, cats=IMAGES, dogs=IMAGES), "unclear.*cats, dogs"),
        ("a.npz", saved(np.savez, x=IMAGES, images=IMAGES), "unclear.*x, images"),
        ("a.npz", saved(np.savez, x=np.array([{}])), "pickled"),
        ("a.npz", saved(np.savez, x=IMAGES)[:-30], "cut short"),
        ("a.npz", saved(np.savez, x=IMAGES).replace(IMAGES.tobytes(), bytes(90)), "damaged"),
        ("a.npz", zipped(npy_header((10**5, 10**4))), "claims to hold"),
        ("a.npy", saved(np.save, IMAGES)[:-1], "cut short"),
        ("a.npy", saved(np.save, IMAGES) * 2, "more than"),
        ("a.npy", b"", "plain NumPy array"),
        ("images-idx3-ubyte", b"<html>", "not an IDX"),
        ("images-idx3-ubyte.gz", gzip.compress(idx(IMAGES))[:-3], "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults_are_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        load_data(tmp_path / name)


@fuzz
@given(
    hnp.arrays(
        hnp.scalar_dtypes() | hnp.unicode_string_dtypes(),
        hnp.array_shapes(min_dims=0, min_side=0, max_side=3),
    )
)
def test_read_arrays_agrees_with_numpy(scratch, array):
    np.savez(scratch / "good.npz", **{"g/0.W": array, "transposed": array.T})
    found = read_arrays(scratch / "good.npz")
    with np.load(scratch / "good.npz") as expected:
        assert list(found) == list(expected)
        for name, read in found.items():
            assert (read.dtype, read.shape) == (expected[name].dtype, expected[name].shape)
            assert read.tobytes() == expected[name].tobytes() and read.flags.writeable


def assert_loads_or_refuses(path, content):
    path.write_bytes(content)
    tracemalloc.start()
    try:
        with suppress(ValueError):
            load_data(path)
        assert tracemalloc.get_traced_memory()[1] < 2 * HARMLESS_BYTES
    finally:
        tracemalloc.stop()


GOOD_FILES = {
    "images-idx3-ubyte": idx(IMAGES),
    "images-idx3-ubyte.gz": gzip.compress(idx(IMAGES), mtime=0),
    "a.npy": saved(np.save, IMAGES / 255),
    "a.npz": zipped(saved(np.save, IMAGES)),
}


@pytest.mark.parametrize("name", GOOD_FILES)
@fuzz
@given(data=st.data())
def test_damaged_files(scratch, name, data):
    content = bytearray(GOOD_FILES[name])
    places = st.integers(0, len(content) - 1)
    for place, value in data.draw(st.lists(st.tuples(places, st.integers(0, 255)), max_size=4)):
        content[place] = value
    assert_loads_or_refuses(scratch / name, content[: data.draw(st.none() | places)])


LENGTHS = st.integers(0, 4) | st.integers(0, 2**32 - 1)


@fuzz
@given(st.integers(7, 15), st.lists(LENGTHS, max_size=5), st.binary(max_size=16))
def test_idx_headers_that_lie(scratch, code, shape, body):
    header = struct.pack(f">HBB{len(shape)}I", 0, code, len(shape), *shape)
    assert_loads_or_refuses(scratch / "images-idx3-ubyte", header + body)


@fuzz
@given(
    st.sampled_from(["u1", ">f8", "?", "O", "U0", "V9", "S2000000000", "(9,9)f4", "f4,O", "M8[s]"]),
    st.lists(LENGTHS | st.integers() | st.booleans(), max_size=5),
    st.binary(max_size=16),
)
def test_npy_headers_that_lie(scratch, descr, shape, body):
    assert_loads_or_refuses(scratch / "a.npy", npy_header(tuple(shape), descr) + body)
