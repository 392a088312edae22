import json

import pytest

from guise.core.domain.errors import InputError, OutputError
from guise.core.media.files.writing import write_bytes
from guise.core.schemes.keys import load_key, new_key


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_key_that_was_labelled_in_an_editor_still_opens_and_is_never_replaced(tmp_path, encoding):
    key = new_key(path := tmp_path / "story.key")
    path.write_text(f"// März\r\n{json.dumps(json.loads(path.read_text()), indent=2)}\r\n", encoding)
    with pytest.raises(OutputError, match="a key is never replaced"):
        write_bytes(path, b"x")
    assert load_key(path) == key


def test_a_registry_in_the_place_of_its_key_is_named(tmp_path):
    new_key(tmp_path / "story.key").seal(tmp_path / "story.key.people", "registry", b"{}")
    with pytest.raises(InputError, match="is a registry of pseudonyms, not a key"):
        load_key(tmp_path / "story.key.people")
