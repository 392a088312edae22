import json
import random
import shutil
import stat
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from guise.core.domain.attempt import Attempt
from guise.core.domain.errors import InputError
from guise.core.domain.face import Face
from guise.core.domain.recipe import Recipe, Target
from guise.core.domain.region import Region
from guise.core.export.digest import Digest
from guise.core.export.pairing import find_again, pair_faces
from guise.core.export.project import ExportChoice, Project, SavedFace, SavedPicture
from guise.core.export.project_file import load_project, save_project

VERSION_1 = Path(__file__).parent / "fixtures" / "project-1.guise"
VERSION_2 = VERSION_1.with_name("project-2.guise")


def project_in(folder):
    mixed = Recipe(race=Target(("black", "white"), 2.0, (0.75, 0.25)), seed=2**100 + 1)
    faces = (
        SavedFace((10, 20, 30, 40), mixed, confirmed=True, attempt=Attempt(2, 1.0)),
        SavedFace((100, 20, 30, 40), Recipe(action="spare", seed=2)),
        SavedFace((200, 20, 30.5, 40), Recipe(identity="k-same", seed=3, residual=(0.5, -1.0)), drawn=True),
        SavedFace((300, 20, 30, 40), Recipe(seed=4), confirmed=True, dismissed=True),
    )
    pictures = (
        SavedPicture(folder / "march" / "día 1" / "a.jpg", Path("día 1/a.jpg"), Digest("ab" * 32), faces),
        SavedPicture(folder / "march" / "b.jpg", Path("b.jpg")),
    )
    return Project(Recipe(cover="solid", seed=1), pictures)


def whole_job_in(folder):
    project = project_in(folder)
    first, second = project.pictures
    speaker = replace(first.faces[1], covered_before=True, person=1, reviewed=True)
    child = SavedFace((400, 20, 30, 40), Recipe(children="alter", cover_area="head", seed=5), person=0)
    regions = Region((1, 2, 3, 4), "ellipse", "solid"), Region.brushed([(10, 10), (40, 20)], 5)
    export = ExportChoice(folder / "out", ".webp", 80, rename=False, caption='<b>"Día"\n1', review=True)
    first = replace(first, faces=(first.faces[0], speaker, child), regions=regions)
    return replace(project, pictures=(first, second), people=("", "Zoë & co"), export=export)


def test_a_version_2_project_opens_and_is_saved_whole(tmp_path):
    assert load_project(VERSION_2) == whole_job_in(Path("/photos"))
    save_project(whole_job_in(tmp_path), tmp_path / "a.guise")
    assert load_project(tmp_path / "a.guise") == whole_job_in(tmp_path)


def test_letting_pictures_out_unaltered_is_not_kept(tmp_path):
    save_project(Project(Recipe(), export=ExportChoice(copy_faceless=True)), tmp_path / "a.guise")
    assert not load_project(tmp_path / "a.guise").export.copy_faceless


def places(values):
    keys = values if isinstance(values, dict) else range(len(values)) if isinstance(values, list) else ()
    for key in keys:
        yield values, key
        yield from places(values[key])


def test_no_field_of_a_face_or_region_can_be_lost_unnoticed(tmp_path):
    values = json.loads(VERSION_2.read_bytes())
    for holder, key in list(places([values["pictures"][0][name] for name in ("faces", "regions")])):
        if isinstance(holder, dict):
            kept = holder.pop(key)
            (tmp_path / "a.guise").write_text(json.dumps(values))
            with pytest.raises(InputError, match=key):
                load_project(tmp_path / "a.guise")
            holder[key] = kept


def test_any_damage_ends_in_a_project_or_a_message_that_names_the_file(tmp_path):
    chance = random.Random(0)
    for _ in range(400):
        values = json.loads(chance.choice([VERSION_1, VERSION_2]).read_bytes())
        holder, key = chance.choice(list(places(values)))
        holder[key] = chance.choice([None, -1, 10**400, float("nan"), "x", "\0", [], [[]], {}, True])
        (tmp_path / "a.guise").write_text(json.dumps(values))
        try:
            save_project(load_project(tmp_path / "a.guise"), tmp_path / "b.guise")
        except InputError as error:
            assert "a.guise: " in str(error)


def test_a_saved_face_is_never_lost_and_a_new_one_never_skipped():
    saved = [SavedFace((x, 0, 50, 50), Recipe(), dismissed=x > 100) for x in (0, 100, 200)]
    same, new = Face((2, 0, 50, 50), 0.9), Face((300, 0, 50, 50), 0.9)
    faces = find_again(saved, [new, same], lambda box: Face(box, 1.0))
    assert [(face.box[0], old) for face, old in faces] == [
        *zip((2, 100, 200, 300), [*saved, None], strict=True)
    ]
    assert [face.doubtful for face, _ in faces] == [False, False, True, False]


def test_a_version_1_project_opens():
    assert load_project(VERSION_1) == project_in(Path("/photos"))


def test_a_project_finds_its_pictures_whether_it_moves_with_them_or_alone(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    for picture in (project := project_in(old)).pictures:
        picture.path.parent.mkdir(parents=True, exist_ok=True)
        picture.path.touch()
    save_project(project, old / "day.guise")
    assert sys.platform == "win32" or stat.S_IMODE((old / "day.guise").stat().st_mode) == 0o600
    assert load_project(Path(shutil.copy(old / "day.guise", tmp_path))) == project
    old.rename(new)
    assert load_project(new / "day.guise") == project_in(new)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_project_that_an_editor_saved_again_is_the_same(tmp_path, encoding):
    (tmp_path / "a.guise").write_text(VERSION_1.read_text("utf-8"), encoding, newline="\r\n")
    assert load_project(tmp_path / "a.guise") == load_project(VERSION_1)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda values: values.update(version=3), "newer Guise"),
        (lambda values: values.update(format="other"), "not a Guise project"),
        (lambda values: values.pop("pictures"), "'pictures' is missing"),
        (lambda values: values["recipe"].update(action="spare"), "one by one"),
        (lambda values: values["recipe"].update(identity="clone"), "identity must be"),
        (lambda values: values["pictures"][0]["faces"][0]["recipe"].pop("action"), "'action' is missing"),
        (lambda values: values["recipe"].update(covr="solid"), "unknown setting 'covr'"),
        (lambda values: values["recipe"].update(seed=1.2676506002282294e30), "may have rounded"),
        (lambda values: values["pictures"][0]["faces"][0].update(dismissed="no"), "true or false"),
        (lambda values: values["pictures"][0].update(name="../a.jpg"), "out of the export's folder"),
        (lambda values: values["pictures"][0]["faces"][0].update(box=[0, 0, 0, 5]), "no size"),
    ],
)
def test_a_damaged_project_is_refused_with_the_cause(tmp_path, damage, cause):
    damage(values := json.loads(VERSION_1.read_bytes()))
    (tmp_path / "a.guise").write_text(json.dumps(values))
    with pytest.raises(InputError, match=rf"a\.guise: .*{cause}"):
        load_project(tmp_path / "a.guise")


def test_a_saved_face_is_not_handed_to_its_neighbour():
    saved = [SavedFace((0, 0, 100, 100), Recipe(action="spare")), SavedFace((200, 0, 100, 100), Recipe())]
    neighbour, same = Face((45, 0, 100, 100), 0.9), Face((204, 2, 100, 100), 0.9)
    assert pair_faces(saved, [neighbour, same]) == [None, same]


def test_a_project_holds_the_choice_of_spectacles(tmp_path):
    save_project(Project(Recipe(spectacles="keep")), tmp_path / "a.guise")
    assert load_project(tmp_path / "a.guise").recipe.spectacles == "keep"
    assert load_project(VERSION_1).recipe.spectacles == "remove"
