import os
import stat
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from guise.core.domain.errors import UsageError
from guise.core.export.gate import Gate
from guise.core.export.inputs import search
from guise.core.export.naming import distinct, names_table, plan_outputs
from guise.core.tables import read_table
from tests import stills


def tree(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (4, 4)).save(folder / name, "PNG")
    return folder


def planned(paths, folder, **options):
    inputs = search(paths, folder)[0]
    slots = plan_outputs(inputs, folder, Gate([each.path for each in inputs]), **options)
    return [slot.path.relative_to(folder).as_posix() for slot in slots]


def test_a_folder_gives_its_pictures_and_nothing_else(tmp_path):
    folder = tree(tmp_path / "in", "B.JPG", "no suffix", "sub/été 写.png", "out/old.jpg")
    tree(folder, ".hidden.jpg", "._B.JPG", ".cache/a.jpg", "__MACOSX/a.jpg")
    for name in ("notes.txt", "Thumbs.db", "broken.jpg", "clip.MOV", "raw.CR3"):
        (folder / name).write_text("BM is how this begins")
    assert planned([folder], folder / "out") == [
        "B.JPG",
        "broken.jpg",
        "clip.MOV",
        "no suffix",
        "raw.CR3",
        "sub/été 写.png",
    ]


def test_several_folders_keep_their_names_and_a_file_counts_once(tmp_path):
    tree(tmp_path, "card1/a.jpg", "card2/a.jpg")
    paths = [tmp_path / "card1", tmp_path / "card2", tmp_path / "card2" / ".." / "card1" / "a.jpg"]
    assert planned(paths, tmp_path / "out") == ["card1/a.jpg", "card2/a.jpg"]


def test_two_inputs_never_share_an_output(tmp_path):
    names = ["x/a.jpg", "y/A.JPG", "z/a-2.jpg", "z/a.png"]
    paths = [tree(tmp_path, name) / name for name in names]
    assert planned(paths, tmp_path / "out") == ["a.jpg", "A-3.JPG", "a-2.jpg", "a.png"]
    assert planned(paths, tmp_path / "out", suffix=".webp") == ["a.webp", "A-3.webp", "a-2.webp", "a-4.webp"]


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["a.jpg", "A.jpg", "a-2.jpg", "a-2-2.jpg", "é.jpg", "e\u0301.jpg", "s/a.jpg"]))
)
def test_distinct_names_differ_on_any_file_system(names):
    result = distinct([Path(name) for name in names])
    assert len({str(name).lower().replace("e\u0301", "é") for name in result}) == len(names)


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")
def test_an_input_is_never_an_output_even_through_a_link(tmp_path):
    folder = tree(tmp_path / "in", "a.jpg")
    (tmp_path / "link").symlink_to(folder)
    for output in (folder, tmp_path / "link"):
        with pytest.raises(UsageError, match="never replaced"):
            planned([folder], output)


def test_neutral_names_say_nothing_and_last_from_one_export_to_the_next(tmp_path):
    folder, out = tree(tmp_path / "in", "Anna/=home.JPG", "interview.smith", "b.png"), tmp_path / "out"
    first = planned([folder], out, rename=True)
    assert sorted(Path(name).stem for name in first) == ["0001", "0002", "0003"]
    assert [Path(name).suffix for name in first] == [".jpg", ".png", ".png"]
    tree(folder, "z.jpg")
    assert planned([folder], out, rename=True) == [*first, "0004.jpg"]
    table = names_table(out)
    assert out not in table.parents
    assert os.name == "nt" or stat.S_IMODE(table.stat().st_mode) == 0o600
    rows = {row["new_name"]: row["original"] for row in read_table(table, ["new_name", "original"])}
    assert rows[first[0]] == str(folder / "Anna" / "=home.JPG")


def test_a_version_1_table_keeps_its_numbers(tmp_path):
    folder, out = tree(tmp_path / "in", "a.jpg", "photo.jpg", "speaker.jpg"), tmp_path / "out"
    table = (Path(__file__).parent / "fixtures" / "names-1.csv").read_bytes()
    names_table(out).write_bytes(table.replace(b"FOLDER/", f"{folder}{os.sep}".encode()))
    assert planned([folder], out, rename=True) == ["0004.jpg", "0001.jpg", "0002.jpg"]


@pytest.mark.parametrize("suffix", [None, ".webp"])
def test_a_file_has_the_same_name_alone_and_with_its_folder(tmp_path, suffix):
    folder, out = (
        tree(tmp_path / "in", "a.JPG", "a.png", "a-2.jpg", "d.png/e.png", "d.webp/e.png"),
        tmp_path / "out",
    )
    stills.raw(folder / "a.DNG", np.zeros((32, 32, 3), np.uint8))
    (folder / "a.docx").write_text("no picture")
    for name in ("a.pcx", "d.pcx"):
        Image.new("RGB", (4, 4)).save(folder / name)
    names = dict(zip(search([folder])[0], planned([folder], out, suffix=suffix), strict=True))
    alone = {each.path: name for each, name in names.items() if each.path.parent == folder}
    assert len(alone) == 6 and alone[folder / "d.pcx"] == f"d-2{suffix or '.png'}"
    assert {path: planned([path], out, suffix=suffix)[0] for path in alone} == alone
    assert planned(list(alone)[::-1], out, suffix=suffix) == list(alone.values())[::-1]


def test_a_file_yields_to_a_folder_from_elsewhere(tmp_path):
    tree(tmp_path, "x/d.png", "y/D.PNG/e.png")
    assert planned([tmp_path / "x/d.png", tmp_path / "y"], tmp_path / "out") == ["d-2.png", "D.PNG/e.png"]


def test_an_export_beside_its_input_is_no_twin_of_it(tmp_path):
    assert planned([tree(tmp_path, "a.png", "a.jpg") / "a.png"], tmp_path, suffix=".jpg") == ["a.jpg"]
