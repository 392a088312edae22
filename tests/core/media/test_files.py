import errno
import os
import stat

import pytest

from guise.core.domain.errors import OutputError
from guise.core.media.files.writing import atomic_output, write_bytes


def test_output_appears_only_when_whole(tmp_path):
    path = tmp_path / "new folder" / "a.jpg"
    with atomic_output(path) as partial:
        partial.write_bytes(b"whole")
        assert not path.exists()
        assert partial.suffix == ".jpg"
    assert [(each, each.read_bytes()) for each in path.parent.iterdir()] == [(path, b"whole")]


@pytest.mark.parametrize(
    ("raised", "seen"),
    [(OSError(errno.ENOSPC, "No space"), OutputError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path, raised, seen):
    path = tmp_path / "a.jpg"
    path.write_bytes(b"old")
    with pytest.raises(seen), atomic_output(path) as partial:
        partial.write_bytes(b"ha")
        raise raised
    assert [(each, each.read_bytes()) for each in tmp_path.iterdir()] == [(path, b"old")]


def test_a_place_that_cannot_be_written_is_named_with_its_cause(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OutputError, match=r"a\.jpg: cannot be written \(.+\)"):
        write_bytes(tmp_path / "file" / "a.jpg", b"")
    with pytest.raises(OutputError, match="folder"):
        write_bytes(tmp_path, b"")


def test_the_longest_name_can_be_written(tmp_path):
    path = tmp_path / ("n" * 251 + ".jpg")
    write_bytes(path, b"x")
    assert path.read_bytes() == b"x"


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_a_private_file_is_never_readable_by_others(tmp_path):
    with atomic_output(tmp_path / "names.csv", private=True) as partial:
        assert stat.S_IMODE(partial.stat().st_mode) == 0o600
    assert stat.S_IMODE((tmp_path / "names.csv").stat().st_mode) == 0o600
