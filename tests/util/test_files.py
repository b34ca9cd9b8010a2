import os
import stat

import pytest

from crazy_eights.util.errors import UserError
from crazy_eights.util.files import create_private_file, write_file_atomically

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs file modes and symbolic links")


@posix_only
def test_write_file_atomically_through_link_replaces_target(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_bytes(b"old")
    link.symlink_to(target)
    write_file_atomically(link, b"new")
    assert (link.is_symlink(), target.read_bytes()) == (True, b"new")


def test_write_file_atomically_on_failure_leaves_no_temporary_file(tmp_path):
    (path := tmp_path / "directory").mkdir()
    with pytest.raises(UserError, match="cannot save"):
        write_file_atomically(path, b"data")
    assert list(tmp_path.iterdir()) == [path]


@posix_only
def test_create_private_file_sets_owner_only_mode(tmp_path):
    with create_private_file(path := tmp_path / "file") as temporary_path:
        temporary_path.write_bytes(b"data")
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"data", 0o600)


def test_create_private_file_when_path_appears_concurrently_keeps_it(tmp_path):
    path = tmp_path / "file"
    with pytest.raises(UserError, match="exists already"), create_private_file(path):
        path.write_bytes(b"concurrent")
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"concurrent")
