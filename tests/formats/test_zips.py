import io
import pickle
import random
import struct
import zipfile

import pytest

from geomviz import InputError
from geomviz.core.files import File, sparing_inputs, writing, zipped
from geomviz.formats import zips
from geomviz.formats.folders import as_file, unzipped, uploaded

PLAIN = zipped([File("labels/a.txt", b"0 0.5 0.5 1 1\n" * 20), File("classes.txt", b"cup")])


def read(folder):
    return {name: as_file(name, source).data for name, source in folder.items()}


def patched(data, offset, form, value):
    """With one field of the first entry in the zip's directory changed."""
    changed = bytearray(data)
    struct.pack_into(form, changed, data.index(b"PK\x01\x02") + offset, value)
    return bytes(changed)


def test_a_zip_on_disk_is_a_folder_that_pickles_and_is_not_written_over(tmp_path):
    (path := tmp_path / "set.zip").write_bytes(PLAIN)
    with sparing_inputs():
        folder = unzipped(path)
        with pytest.raises(InputError, match="one of the inputs"), writing(path):
            pass
    assert read(pickle.loads(pickle.dumps(folder))) == {
        "classes.txt": b"cup",
        "labels/a.txt": b"0 0.5 0.5 1 1\n" * 20,
    }


def test_odd_names_stay_inside_and_apart():
    names = ["../../a.txt", "/a.txt", "C:\\a.txt", "x\\.\\b.txt", "empty/", ".."]
    folder = unzipped(File("z.zip", zipped(File(name, name.encode()) for name in names)))
    assert read(folder) == {
        "a.txt": b"../../a.txt",
        "(2)/a.txt": b"/a.txt",
        "(3)/a.txt": b"C:\\a.txt",
        "x/b.txt": b"x\\.\\b.txt",
        "unnamed": b"..",
    }


@pytest.mark.parametrize(("stored", "name"), [("é".encode(), "é.txt"), (b"\x82t", "ét.txt")])
def test_names_that_declare_no_encoding(stored, name):
    data = zipped([File("QQ.txt", b"x")]).replace(b"QQ", stored)
    assert read(unzipped(File("z.zip", data))) == {name: b"x"}


def test_several_uploaded_zips_are_a_folder_each():
    files = [File("a.zip", PLAIN), File("a.zip", PLAIN), File("b.txt", b""), File("in/c.zip", PLAIN)]
    inner = [
        f"{folder}/{name}" for folder in ("(2)/a.zip", "a.zip") for name in ("classes.txt", "labels/a.txt")
    ]
    assert list(uploaded(files)) == [*inner, "b.txt", "in/c.zip"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "damaged, cut short or not a zip"),
        (PLAIN[:-30], "damaged, cut short or not a zip"),
        (patched(PLAIN, 8, "<H", 1), "encrypted"),
        (patched(PLAIN, 10, "<H", zipfile.ZIP_BZIP2), "other than Deflate"),
        (patched(PLAIN, 24, "<I", 3 * 2**30), "unpacks to 3 GiB, past the limit of 2 GiB"),
    ],
)
def test_refusals_come_before_anything_is_unpacked(data, message):
    with pytest.raises(InputError, match=message):
        unzipped(File("z.zip", data))


@pytest.mark.parametrize("zip64", [False, True])
def test_too_many_members(monkeypatch, zip64):
    monkeypatch.setattr(zips, "MAX_ZIP_MEMBERS", 2)
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 1 if zip64 else 99)
    data = zipped(File(name, b"") for name in "abc")
    if zip64:  # the count is known without the directory
        data = data.replace(b"PK\x01\x02", b"????")
    with pytest.raises(InputError, match="holds 3 files, past the limit of 2"):
        unzipped(File("z.zip", data))


def test_a_member_longer_than_it_declares_is_damaged_and_the_others_are_read():
    folder = unzipped(File("z.zip", patched(PLAIN, 24, "<I", 5)))
    assert as_file("", folder["classes.txt"]).data == b"cup"
    with pytest.raises(InputError, match=r"labels/a\.txt in z\.zip: it is damaged"):
        read(folder)


@pytest.mark.parametrize("on_disk", [False, True])
def test_bytes_missing_from_the_first_member_spoil_no_other(tmp_path, on_disk):
    (path := tmp_path / "z.zip").write_bytes(PLAIN[:40] + PLAIN[45:])
    folder = unzipped(path if on_disk else File("z.zip", path.read_bytes()))
    assert as_file("", folder["classes.txt"]).data == b"cup"
    with pytest.raises(InputError, match=r"labels/a\.txt in .*z\.zip: it is damaged"):
        read(folder)


def test_a_member_that_reaches_into_the_next_is_damaged():
    folder = unzipped(File("z.zip", patched(PLAIN, 20, "<I", len(PLAIN))))
    assert as_file("", folder["classes.txt"]).data == b"cup"
    with pytest.raises(InputError, match=r"labels/a\.txt in z\.zip: it is damaged"):
        read(folder)


def test_any_damage_is_refused_or_harmless():
    rng, whole = random.Random(0), zipfile.ZipFile(io.BytesIO(PLAIN))
    for _ in range(500):
        data = bytearray(PLAIN)
        data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            found = read(unzipped(File("z.zip", bytes(data))))
        except InputError:
            continue
        assert set(found.values()) <= set(map(whole.read, whole.namelist()))
