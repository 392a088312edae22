import json
import shutil
import stat
import sys
from pathlib import Path

import pytest

from guise.core.domain.attempt import Attempt
from guise.core.domain.errors import InputError
from guise.core.domain.face import Face
from guise.core.domain.recipe import Recipe, Target
from guise.core.export.project import Project, SavedFace, SavedPicture, load_project, pair_faces, save_project

VERSION_1 = Path(__file__).parent / "fixtures" / "project-1.guise"


def project_in(folder):
    mixed = Recipe(race=Target(("black", "white"), 2.0, (0.75, 0.25)), seed=2**100 + 1)
    faces = (
        SavedFace((10, 20, 30, 40), mixed, reviewed=True, attempt=Attempt(2, 1.0)),
        SavedFace((100, 20, 30, 40), Recipe(action="spare", seed=2)),
        SavedFace((200, 20, 30.5, 40), Recipe(identity="k-same", seed=3, residual=(0.5, -1.0)), drawn=True),
        SavedFace((300, 20, 30, 40), Recipe(seed=4), reviewed=True, dismissed=True),
    )
    pictures = (
        SavedPicture(folder / "march" / "día 1" / "a.jpg", Path("día 1/a.jpg"), "ab" * 32, faces),
        SavedPicture(folder / "march" / "b.jpg", Path("b.jpg")),
    )
    return Project(Recipe(cover="solid", seed=1), pictures)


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
        (lambda values: values.update(version=2), "newer Guise"),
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
