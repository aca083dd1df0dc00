import os
import stat

import pytest

from emt_model import UserError, files
from emt_model.files import write_atomically, write_text


def test_overlapping_writers_do_not_share_or_delete_a_temporary_file(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MIN_ABANDONED_AGE_SECONDS", -1)
    with write_atomically(path := tmp_path / "out.txt") as temporary_path:
        temporary_path.write_text("first")
        write_text(path, "second")
        assert path.read_text() == "second"
    assert path.read_text() == "first"
    assert list(tmp_path.iterdir()) == [path]


def test_replaced_file_keeps_its_mode_and_new_file_follows_the_umask(tmp_path):
    (tmp_path / "private").touch(0o600)
    (tmp_path / "ordinary").touch()
    for name in ("private", "new"):
        write_text(tmp_path / name, "text")
    assert stat.S_IMODE((tmp_path / "private").stat().st_mode) == 0o600
    assert (tmp_path / "new").stat().st_mode == (tmp_path / "ordinary").stat().st_mode


def test_read_only_file_and_directory_are_not_replaced(tmp_path):
    (tmp_path / "read-only").touch(0o444)
    write_text(tmp_path / "directory/kept", "text")
    for name in ("read-only", "directory"):
        with pytest.raises(UserError, match=f"is (a )?{name}, so"):
            write_text(tmp_path / name, "new")
    assert (tmp_path / "read-only").read_text() == ""
    assert (tmp_path / "directory/kept").exists()


def test_directory_is_replaced_only_on_success(tmp_path):
    write_text(tmp_path / "model/old", "text")
    with pytest.raises(KeyboardInterrupt), write_atomically(tmp_path / "model") as directory:
        write_text(directory / "partial", "text")
        raise KeyboardInterrupt
    assert [path.name for path in tmp_path.rglob("*")] == ["model", "old"]
    with write_atomically(tmp_path / "model") as directory:
        write_text(directory / "new", "text")
    assert [path.name for path in tmp_path.rglob("*")] == ["model", "new"]


def test_next_write_deletes_the_staging_directory_of_a_killed_process(tmp_path):
    (abandoned_directory := tmp_path / ".emt-killed.draft").mkdir()
    os.utime(abandoned_directory, (0, 0))
    write_text(tmp_path / ("x" * 255), "text")
    assert not abandoned_directory.exists()
