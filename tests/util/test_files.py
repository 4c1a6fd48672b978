import pytest

from browser_workbench.util.files import publish, replacing, write_atomically


def held_in(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (folder := tmp_path / "out").mkdir()
    write_atomically(path := folder / ("n" * 250 + ".csv"), "old")
    with pytest.raises(ZeroDivisionError), replacing(path) as draft:
        assert draft.suffix == ".csv"
        draft.write_text("half")
        raise ZeroDivisionError
    assert held_in(folder) == {path.name: "old"}


def test_a_private_file_is_never_readable_by_others(tmp_path):
    (path := tmp_path / "keys").touch(0o644)
    with replacing(path, private=True) as draft:
        assert draft.stat().st_mode & 0o077 == 0
    assert path.stat().st_mode & 0o777 == 0o600


def test_publishing_replaces_nothing(tmp_path):
    (folder := tmp_path / "out").mkdir()
    (taken := folder / "a").write_text("theirs")
    (draft := folder / "draft").write_text("ours")
    with pytest.raises(FileExistsError):
        publish(draft, lambda: [taken])
    publish(draft, lambda: [taken, folder / "b"])
    assert held_in(folder) == {"a": "theirs", "b": "ours"}
