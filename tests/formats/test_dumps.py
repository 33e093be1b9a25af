import contextlib
import io
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geomviz import InputError
from geomviz.core.files import File
from geomviz.formats.dumps import read_dump

ARRAY = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


def saved(array, save=np.save):
    stream = io.BytesIO()
    save(stream, array)
    return stream.getvalue()


@pytest.mark.parametrize("array", [ARRAY, np.asfortranarray(ARRAY), ARRAY.astype(">f4")])
def test_npy_gives_the_values_that_numpy_indexes(array):
    dump = read_dump(File("a.npy", saved(array)))
    assert dump.dims == (2, 3, 4)
    assert dump.data.view(dump.dtype).tolist() == list(range(24))


def test_a_truncated_npy_keeps_its_bytes_and_says_so():
    dump = read_dump(File("a.npy", saved(ARRAY)[:-16]))
    assert dump.data.size == 80
    assert "declares 96 bytes, but 80 follow" in dump.findings[0].text


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "holds no data"),
        (saved(np.array([{}])), "pickled objects"),
        (saved(np.array(["a"])), "not numbers"),
        (pickle.dumps(ARRAY), "a pickle"),
        (saved(ARRAY, np.savez), "zip archive"),
        (saved(ARRAY)[:30], "damaged"),
    ],
)
def test_other_files_are_refused(data, cause):
    with pytest.raises(InputError, match=cause):
        read_dump(File("a", data))


@given(st.integers(6, 127), st.binary(max_size=6) | st.text("()[],'-9e:{}O", max_size=6).map(str.encode))
def test_a_damaged_header_is_only_ever_refused(at, junk):
    data = saved(ARRAY)
    with contextlib.suppress(InputError):
        assert read_dump(File("a", data[:at] + junk + data[at + len(junk) :])).data.size
