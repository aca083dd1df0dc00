import io
import os
import shutil
import stat
import tarfile
import zipfile

import pytest

from emt_model import UserError
from emt_model.vision.archives import iterate_members


def read_members(source):
    return {member.name: member.read() for member in iterate_members(source)}


def write_files(directory, *names):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(os.fsencode(name))


def build_zip(name, content="content"):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


def patch_central_directory(data, offset, value):
    position = data.index(b"PK\1\2") + offset
    return data[:position] + bytes([value]) + data[position + 1 :]


@pytest.mark.parametrize("source_format", ["directory", "zip", "gztar"])
def test_directories_and_archives_yield_same_members(source_format, tmp_path):
    source = tmp_path / "in"
    write_files(source, "a/1.jpg", "2.jpg", "._2.jpg", "__MACOSX/a/._1.jpg")
    if source_format != "directory":
        source = tmp_path / shutil.make_archive(str(source), source_format, source)
    assert read_members(source) == {"a/1.jpg": b"a/1.jpg", "2.jpg": b"2.jpg"}


def test_directory_skips_broken_links_cycles_and_undecodable_names(tmp_path):
    write_files(tmp_path, "in/a/1.jpg", "other/2.jpg", os.fsdecode(b"in/caf\xe9.jpg"))
    links = {"broken": "missing", "self": "self", "a/up": "..", "out": "..", "b": "../other"}
    for name, target in links.items():
        (tmp_path / "in" / name).symlink_to(target)
    assert list(read_members(tmp_path / "in")) == ["a/1.jpg", "b/2.jpg"]


def test_unreadable_subdirectory_is_named(tmp_path, monkeypatch):
    write_files(tmp_path, "locked/1.jpg")
    scan_directory = os.scandir

    def deny_locked_directory(path):  # a mode would not apply to root
        if path.name == "locked":
            raise PermissionError(13, "Permission denied", str(path))
        return scan_directory(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", deny_locked_directory)
        with pytest.raises(UserError, match="locked cannot be read: Permission denied"):
            read_members(tmp_path)


@pytest.mark.parametrize(("system", "encoding"), [(3, "utf-8"), (0, "cp437")])
def test_zip_names_without_the_utf8_flag_follow_the_creating_system(system, encoding, tmp_path):
    name = "größe.jpg".encode(encoding)
    data = build_zip("#" * len(name)).replace(b"#" * len(name), name)
    (tmp_path / "a.zip").write_bytes(patch_central_directory(data, 5, system))
    assert read_members(tmp_path / "a.zip") == {"größe.jpg": b"content"}


@pytest.mark.parametrize(("offset", "value", "cause"), [(8, 1, "encrypted"), (10, 9, "deflate64")])
def test_unsupported_zip_is_named(offset, value, cause, tmp_path):
    (tmp_path / "a.zip").write_bytes(patch_central_directory(build_zip("1.jpg"), offset, value))
    with pytest.raises(UserError, match=rf"1\.jpg.*a\.zip.*{cause}"):
        read_members(tmp_path / "a.zip")


def test_tar_that_ends_in_a_zip_is_read_as_tar(tmp_path):
    write_files(tmp_path, "1.jpg")
    (tmp_path / "notes.zip").write_bytes(build_zip("notes.txt"))
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        for name in ("1.jpg", "notes.zip"):
            archive.add(tmp_path / name, name)
    assert list(read_members(tmp_path / "a.tar")) == ["1.jpg", "notes.zip"]


def test_tar_links_resolve_only_within_the_archive(tmp_path):
    source = tmp_path / "in"
    write_files(source, "raw/1.jpg")
    write_files(tmp_path, "outside.jpg")
    (source / "hard.jpg").hardlink_to(source / "raw/1.jpg")
    links = {"a.jpg": "b.jpg", "b.jpg": "set/1.jpg", "set": "raw", "raw/up": "..", "self": "self"}
    for name, target in (links | {"out.jpg": tmp_path / "outside.jpg"}).items():
        (source / name).symlink_to(target)
    members = read_members(tmp_path / shutil.make_archive(str(source), "gztar", source))
    assert {"a.jpg", "b.jpg", "hard.jpg", "raw/1.jpg", "set/1.jpg"} == members.keys()
    assert set(members.values()) == {b"raw/1.jpg"}


def test_zip_symbolic_link_is_followed(tmp_path):
    link = zipfile.ZipInfo("set/a.jpg")
    link.external_attr = stat.S_IFLNK << 16
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(link, "../1.jpg")
        archive.writestr("1.jpg", "content")
    assert read_members(tmp_path / "a.zip") == {"1.jpg": b"content", "set/a.jpg": b"content"}


@pytest.mark.parametrize("source_format", ["zip", "gztar", "xztar"])
def test_truncated_archive_is_named(source_format, tmp_path):
    write_files(tmp_path / "in", *(f"{index}.jpg" for index in range(50)))
    path = tmp_path / shutil.make_archive(str(tmp_path / "in"), source_format, tmp_path / "in")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(UserError, match=r"complete zip or tar|cannot be read"):
        read_members(path)
