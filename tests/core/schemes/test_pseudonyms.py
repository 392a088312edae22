import os
import stat
from dataclasses import replace
from pathlib import Path

import pytest

from guise.core.detection.detect import find_faces
from guise.core.domain.errors import InputError, ModelError, OutputError, UsageError
from guise.core.recognition.matcher import SFACE_ID
from guise.core.schemes.keys import load_key, new_key
from guise.core.schemes.people_table import ids_from_table
from guise.core.schemes.plan import pseudonym_seeds
from guise.core.schemes.registry import (
    Record,
    Registry,
    delete_registry,
    matcher_for_key,
    open_registry,
    read_registry,
    registry_path,
)
from guise.core.schemes.subject import Subject
from tests.loaded import MODELS

VERSION_1 = Path(__file__).with_name("version-1")


def test_a_key_is_private_and_never_replaced_or_shown(key_file):
    key = load_key(key_file)
    with pytest.raises(OutputError, match="already exists"):
        new_key(key_file)
    assert load_key(key_file) == key and repr(key) == "Key()"
    assert os.name == "nt" or stat.S_IMODE(key_file.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "content", [b"", b"[]", b"\xff\xd8\xff", b'{"format": "guise-key", "version": 1, "secret": "ab"}']
)
def test_other_files_are_not_taken_for_keys(tmp_path, content):
    (tmp_path / "key").write_bytes(content)
    with pytest.raises(InputError, match="not a Guise key"):
        load_key(tmp_path / "key")


def test_newer_files_are_refused(key_file, tmp_path):
    key, sealed = load_key(key_file), tmp_path / "sealed"
    key.seal(sealed, "registry", b"{}")
    with pytest.raises(InputError, match="not a recovery file"):
        key.unseal(sealed, "recovery")
    sealed.write_bytes(sealed.read_bytes().replace(b"registry 1", b"registry 2"))
    key_file.write_text(key_file.read_text().replace('"version": 1', '"version": 2'))
    for opening in (lambda: key.unseal(sealed, "registry"), lambda: load_key(key_file)):
        with pytest.raises(InputError, match="newer Guise"):
            opening()


def test_version_1_key_and_registry_still_give_the_same_pseudonyms():
    key = load_key(VERSION_1 / "example-key.json")
    assert (
        key.pseudonym_seed("source a")
        == key.pseudonym_seed(" Source  A")
        == 0x4CF3BD22A3993AA993228F02EBFF4EA7
    )
    (record,) = read_registry(VERSION_1 / "example-key.json.people", key).records
    assert (record.person, record.picture, record.template.tolist()) == ("source a", "a.jpg", [0.5] * 4)


def test_a_person_keeps_a_seed_across_batches_and_not_across_keys(photo_of, matcher, key_file, tmp_path):
    first = pseudonym_seeds([photo_of(0, 0), photo_of(1, 0), photo_of(0, 1)], key_file, matcher)
    later = pseudonym_seeds([photo_of(2, 0), photo_of(1, 5), photo_of(0, 5)], key_file, matcher)
    assert first[0] == first[2] == later[2] != first[1] == later[1] and later[0] not in first
    new_key(tmp_path / "other")
    assert pseudonym_seeds([photo_of(0, 0)], tmp_path / "other", matcher)[0] not in first
    stored = registry_path(key_file).read_bytes()
    assert b".jpg" not in stored and b"person" not in stored


def test_two_faces_of_one_picture_never_join_one_known_person(photo_of, matcher, key_file):
    pseudonym_seeds([photo_of(0, 0)], key_file, matcher)
    twins = [photo_of(0, 1, "both.jpg", 1), photo_of(0, 2, "both.jpg", 2)]
    assert len(set(pseudonym_seeds(twins, key_file, matcher))) == 2


def test_nor_do_they_when_they_come_one_by_one(photo_of, matcher, key_file):
    first, twin = photo_of(0, 1, "both.jpg", 1), photo_of(0, 2, "both.jpg", 2)
    own = pseudonym_seeds([first], key_file, matcher)
    assert pseudonym_seeds([replace(twin, beside=[first.template])], key_file, matcher) != own


def test_given_ids_decide_alone_and_hold_where_there_is_no_table(photo_of, matcher, key_file):
    seeds = pseudonym_seeds([photo_of(0, 0), photo_of(1, 0), photo_of(2, 0)], key_file, matcher, "aab")
    assert seeds == [*map(load_key(key_file).pseudonym_seed, "aab")]
    assert pseudonym_seeds([photo_of(2, 1)], key_file, matcher) == seeds[2:]


def test_a_table_that_names_every_face_can_do_without_a_registry(photo_of, matcher, key_file, monkeypatch):
    seeds = [load_key(key_file).pseudonym_seed("a")]
    with monkeypatch.context() as read_only:
        read_only.setattr(os, "access", lambda *_: False)
        assert pseudonym_seeds([photo_of(0, 0)], key_file, matcher, "a") == seeds
    assert not registry_path(key_file).exists()
    pseudonym_seeds([photo_of(0, 0)], key_file, matcher)
    matcher.id = "test-2"
    assert pseudonym_seeds([photo_of(0, 0)], key_file, matcher, "a") == seeds


def test_a_table_that_names_every_face_corrects_an_existing_registry(photo_of, matcher, key_file):
    pseudonym_seeds([photo_of(0, 0)], key_file, matcher)
    named = pseudonym_seeds([photo_of(0, 0)], key_file, matcher, ["a"])
    assert pseudonym_seeds([photo_of(0, 1)], key_file, matcher) == named


@pytest.mark.parametrize(
    ("first", "table", "pseudonyms", "words"),
    [
        ("", "aa-", "aaa", "have that name too"),
        ("", "ab-", "ab-", "keep their pseudonym"),  # whose is the third?
        ("xxx", "aa-", "aax", "keep their pseudonym"),  # an earlier table's word holds
        ("xxx", "xa-", "xax", ""),
    ],
)
def test_a_later_name_reaches_a_persons_other_faces_unless_in_doubt(
    photo_of, matcher, key_file, first, table, pseudonyms, words
):
    subjects, told, seed_of = [photo_of(0, n) for n in range(3)], [], load_key(key_file).pseudonym_seed
    (old,) = set(pseudonym_seeds(subjects, key_file, matcher, first))
    names = [name.strip("-") or None for name in table]
    seeds = pseudonym_seeds(subjects, key_file, matcher, names, told.append)
    assert seeds == [old if name == "-" else seed_of(name) for name in pseudonyms]
    assert pseudonym_seeds(subjects[2:], key_file, matcher) == seeds[2:]
    assert [words in each for each in told] == [True] * bool(words)


@pytest.mark.parametrize(("person", "follows"), [(0, True), (1, False)])
def test_other_faces_join_a_known_name_only_if_they_look_like_it(
    photo_of, matcher, key_file, person, follows
):
    subjects = [photo_of(0, 0), photo_of(0, 1)]
    pseudonym_seeds(subjects, key_file, matcher)
    named = pseudonym_seeds([photo_of(person, 5), subjects[0]], key_file, matcher, "aa")
    assert (pseudonym_seeds(subjects[1:], key_file, matcher) == named[1:]) == follows


def test_a_new_name_for_a_new_photo_of_someone_known_is_pointed_out(photo_of, matcher, key_file):
    old, told = pseudonym_seeds([photo_of(0, 0)], key_file, matcher), []
    pseudonym_seeds([photo_of(0, 1), photo_of(1, 0)], key_file, matcher, "ab", told.append)
    assert pseudonym_seeds([photo_of(0, 0)], key_file, matcher) == old
    assert [each.startswith("'a' looks like 'p-") for each in told] == [True]


def test_corrections_hold_when_the_pictures_are_altered_again(photo_of, matcher, key_file):
    subjects, path, key = (
        [photo_of(0, 0), photo_of(0, 1), photo_of(1, 0)],
        registry_path(key_file),
        load_key(key_file),
    )
    before = pseudonym_seeds(subjects, key_file, matcher)
    with open_registry(path, key) as registry:
        (one, (_, second)), (other, _) = sorted(registry.people.items(), key=lambda item: -len(item[1]))
        registry.merge(other, one)
        moved = registry.move([second.serial])
    after = pseudonym_seeds(subjects, key_file, matcher)
    assert after[0] == after[2] == before[0] and after[1] not in before
    with open_registry(path, key) as registry:
        registry.forget(moved)
        with pytest.raises(UsageError, match="nobody"):
            registry.forget(moved)
    assert len(read_registry(path, key).records) == 2
    delete_registry(path)
    assert not set(pseudonym_seeds(subjects, key_file, matcher)) & {*before, *after}


def test_another_recogniser_cannot_use_the_registry(photo_of, matcher, key_file):
    pseudonym_seeds([photo_of(0, 0)], key_file, matcher)
    matcher.id = "test-2"
    with pytest.raises(ModelError, match="another recogniser"):
        pseudonym_seeds([photo_of(0, 1)], key_file, matcher)


@pytest.fixture
def ids(photo_of, tmp_path):
    places = [("x/a.jpg", 1), ("y/a.jpg", 1), ("y/both.jpg", 1), ("y/both.jpg", 3)]
    subjects = [photo_of(n, 0, tmp_path / "in" / name, number) for n, (name, number) in enumerate(places)]

    def read(text):
        (tmp_path / "ids.csv").write_text(text, encoding="utf-8")
        return ids_from_table(tmp_path / "ids.csv", subjects)

    return read


@pytest.mark.parametrize(("beside", "person"), [(b"another photo", None), (b"a photo", "ann")])
def test_a_row_for_a_file_outside_the_batch_names_only_its_copy(ids, tmp_path, beside, person):
    for name, content in (("in/x/a.jpg", b"a photo"), ("x/a.jpg", beside)):
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_bytes(content)
    assert ids("file,person\nx/a.jpg,Ann\ny/a.jpg,Bo\n")[:2] == [person, "bo"]


def test_nor_does_one_whose_accents_are_decomposed_name_another_photo(photo_of, tmp_path):
    (tmp_path / "in").mkdir()
    (photo := tmp_path / "in" / "Zoe\u0308.jpg").write_bytes(b"a photo")
    (tmp_path / photo.name).write_bytes(b"another photo")
    (tmp_path / "ids.csv").write_text(f"file,person\n{photo.name},Ann\nb.jpg,Bo\n", encoding="utf-8")
    subjects = [photo_of(0, 0, photo), photo_of(1, 0, tmp_path / "b.jpg")]
    assert ids_from_table(tmp_path / "ids.csv", subjects) == [None, "bo"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such names")
def test_a_table_tells_apart_names_that_differ_in_case_and_finds_those_with_odd_spaces(photo_of, tmp_path):
    names = "a.jpg", "A.jpg", "b.jpg ", "c\N{NO-BREAK SPACE}1.jpg"
    rows = "".join(f"{name},{number}\n" for number, name in enumerate(names))
    (tmp_path / "ids.csv").write_text(f"file,person\n{rows}", encoding="utf-8")
    subjects = [photo_of(number, 0, tmp_path / name) for number, name in enumerate(names)]
    assert ids_from_table(tmp_path / "ids.csv", subjects) == [*"0123"]


def test_a_table_names_faces_by_any_clear_ending_of_the_path(ids):
    text = "File;Person;Face\nin/x/a.jpg;Zoe\u0308;\nY\\A.JPG;zo\u00eb;\nboth.jpg;B;3\nelsewhere.jpg;C;\n"
    assert ids(text) == ["zo\u00eb", "zo\u00eb", None, "b"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a.jpg,A,", "2 pictures are named"),
        ("both.jpg,A,", "has several faces"),
        ("both.jpg,A,0", "number from 1"),
        ("x/a.jpg,A,\nx/a.jpg,B,", "line 3.*already given"),
        ("typo.jpg,A,", "names no face"),
        ("x/a.jpg,Ann,\ny/a.jpg,Ann.,", "look like one person"),
        ("x/a.jpg,O'Neil,\ny/a.jpg,O\u2019Neil,", "look like one person"),
    ],
)
def test_an_ambiguous_table_is_refused(ids, rows, cause):
    with pytest.raises(InputError, match=cause):
        ids(f"file,person,face\n{rows}\n")


@pytest.mark.parametrize(("filled_by", "name"), [(SFACE_ID, "sface"), ("858efc33d8930dde", "built-in")])
def test_a_registry_stays_with_the_recogniser_that_filled_it(key_file, photo_of, matcher, filled_by, name):
    assert matcher_for_key(key_file) == "auto"
    matcher.id = filled_by
    pseudonym_seeds([photo_of(1, 0)], key_file, matcher)
    assert (matcher_for_key(key_file), matcher_for_key(key_file, "sface")) == (name, "sface")


def test_a_registry_of_the_first_releases_templates_keeps_each_id(portrait, portrait2):
    matcher, faces = (
        MODELS.built_in,
        [(each, find_faces(each)[0].keypoints) for each in (portrait, portrait2)],
    )
    records = [Record(n, f"p-{n}", "old.jpg", n, each) for n, each in enumerate(matcher.extract(faces))]
    registry = Registry(matcher.id, 2, records)
    subjects = [Subject(Path("old.jpg"), n, each, each[:6]) for n, each in enumerate(matcher.embed(faces))]
    assert registry.identify(subjects, matcher) == ["p-0", "p-1"]
    assert len(registry.records) == 2  # the same photographs are known again
