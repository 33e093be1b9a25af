from pathlib import Path

import pytest

from geomviz import InputError
from geomviz.core.files import File, all_or_nothing, short_content, sparing_inputs, write_folder, writing


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / "out.png"
    target.write_bytes(b"old")
    with pytest.raises(InputError, match="No space"), writing(target) as stream:
        stream.write(b"half")
        raise OSError(28, "No space left on device")
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_bytes() == b"old"


def test_an_input_is_never_replaced_even_through_a_link(tmp_path):
    source = tmp_path / "photo.png"
    source.write_bytes(b"photo")
    (tmp_path / "link.png").symlink_to(source)
    with sparing_inputs():
        File.read(source)
        with pytest.raises(InputError, match="one of the inputs"), writing(tmp_path / "link.png"):
            pass
    assert source.read_bytes() == b"photo"


def test_files_past_the_limit_and_missing_ones_are_refused(tmp_path):
    (tmp_path / "big").write_bytes(bytes(11))
    assert File.read(tmp_path / "big", limit=11).data == bytes(11)
    with pytest.raises(InputError, match="past the limit of 10 bytes"):
        File.read(tmp_path / "big", limit=10)
    with pytest.raises(InputError, match="No such file"):
        File.read(tmp_path / "absent")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["cup\ntraffic light\ncafé\n猫\n", '1,"<b> **$a$** 猫"\n' * 300, "→\u200d§"])
def test_text_in_several_scripts_reads_back(text, encoding):
    assert File("names.txt", text.encode(encoding)).text() == text


def interrupted(error):
    yield File("a.txt", b"1")
    yield File("deep/b.txt", b"2")
    raise error


@pytest.mark.parametrize("exists", [False, True])
@pytest.mark.parametrize(
    ("error", "seen"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(28, "No space"), InputError)]
)
def test_a_folder_that_is_cut_short_leaves_nothing(tmp_path, exists, error, seen):
    with pytest.raises(seen):
        write_folder(tmp_path if exists else tmp_path / "new" / "labels", interrupted(error))
    assert not list(tmp_path.iterdir())


def test_ctrl_c_among_the_renames_lets_them_finish(tmp_path, monkeypatch):
    rename, calls = Path.replace, []

    def stumbling(source, target):
        calls.append(target)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", stumbling)
    with pytest.raises(KeyboardInterrupt):
        write_folder(tmp_path, [File(name, b"") for name in "abc"])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "c"]


@pytest.mark.parametrize("locked", ["old.txt", "folder", "last.txt", "none"])
def test_a_rename_that_fails_undoes_the_others(tmp_path, monkeypatch, locked):
    rename = Path.replace

    def refusing(source, target):
        if tmp_path / locked in (source, target):
            raise PermissionError(13, "In use by another program")
        return rename(source, target)

    def write():
        with all_or_nothing():
            with writing(tmp_path / "old.txt") as stream:
                stream.write(b"new")
            write_folder(tmp_path / "folder", [File("a.txt", b"new")])
            with writing(tmp_path / "last.txt") as stream:
                stream.write(b"new")

    expected = {"old.txt": b"old", "last.txt": b"old"}
    for name, data in expected.items():
        (tmp_path / name).write_bytes(data)
    monkeypatch.setattr(Path, "replace", refusing)
    if locked == "none":
        write()
        expected = dict.fromkeys([*expected, "a.txt"], b"new")
    else:
        with pytest.raises(InputError, match="In use by another program"):
            write()
    assert {path.name: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == expected


def test_outputs_appear_together_or_not_at_all(tmp_path):
    def write(second):
        with all_or_nothing():
            write_folder(tmp_path / "new" / "one", [File("a.txt", b"1")])
            write_folder(tmp_path / "new" / second, [File("a.txt", b"2")])

    with pytest.raises(InputError, match="Two outputs"):
        write("one")
    assert not list(tmp_path.iterdir())
    write("two")
    assert [path.read_bytes() for path in sorted(tmp_path.glob("new/*/a.txt"))] == [b"1", b"2"]


def test_short_content_is_that_of_a_plain_short_file_which_is_then_spared(tmp_path):
    (path := tmp_path / "a.txt").write_bytes(b"1\r\n\x1a2")
    others = [short_content(str(one), 100) for one in (tmp_path, tmp_path / "absent", "a\0")]
    assert (others, short_content(str(path), 4)) == ([None] * 3, None)
    with sparing_inputs():
        assert short_content(str(path), 5) == b"1\r\n\x1a2"
        with pytest.raises(InputError), writing(path):
            pass
