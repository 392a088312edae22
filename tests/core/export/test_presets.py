import json
from dataclasses import replace
from pathlib import Path

import pytest

from guise.core.domain.errors import InputError, UsageError
from guise.core.domain.recipe import Recipe, Target
from guise.core.export import presets

VERSION_1 = Path(__file__).parent / "fixtures" / "preset-1.json"
RECIPE = Recipe(
    gender=Target(("female",), 2),
    race=Target(("black", "white"), 1, (0.25, 0.75)),
    identity="noise",
    identity_strength=1.2,
    cover="solid",
    seed=0,
)


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(presets, "user_folder", lambda: tmp_path / "presets")


def load(name):
    return replace(presets.load_preset(name), seed=0)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_version_1_still_opens(tmp_path, encoding):
    (tmp_path / "p.json").write_text(VERSION_1.read_text(), encoding)
    assert load(tmp_path / "p.json") == RECIPE


def test_a_saved_preset_is_found_by_name_and_holds_no_secret():
    presets.save_preset(replace(RECIPE, seed=987654321, residual=(0.123,)), presets.user_path("Notre café"))
    assert load("notre CAFÉ") == RECIPE
    saved = json.loads(presets.available()["Notre café"].read_text())
    assert saved == json.loads(VERSION_1.read_text()) | {
        "spectacles": "remove",
        "children": "cover",
        "cover_area": "face",
    }


@pytest.mark.parametrize("setting", [{"spectacles": "keep"}, {"children": "alter"}, {"cover_area": "head"}])
def test_a_preset_holds_the_settings_that_the_first_ones_lacked(tmp_path, setting):
    presets.save_preset(replace(RECIPE, **setting), tmp_path / "p.json")
    assert load(tmp_path / "p.json") == replace(RECIPE, **setting) != load(VERSION_1)


def test_every_built_in_preset_protects():
    recipes = [presets.load_preset(name) for name in presets.available()]
    assert len(recipes) > 3
    assert not any(recipe.recognisable_by_choice for recipe in recipes)


def test_a_typed_preset_may_be_loose(tmp_path):
    (tmp_path / "p").write_text(
        '// mine\n{"Age": " OLD ", intensity: "2", "identity-strength": 1, "Identity": "Keep",}'
    )
    assert load(tmp_path / "p") == Recipe(age=Target(("old",), 2), identity="keep", seed=0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"version": 2, "novelty": 1}', "newer Guise"),
        ('{"gendre": "male"}', "unknown setting 'gendre'"),
        ('{"race": {"mix": {"black": 1}, "intensty": 2.5}}', "unknown setting 'intensty' of race"),
        ('{"race": {"mix": {}}}', "needs a mix"),
        ('{"gendre": null}', "unknown setting 'gendre'"),
        ('{"intensity": 25}', "from 0 to 2.5"),
        ('{"identity-strength": 1, "identity_strength": 0}', "given twice"),
        ('{"age": "old", "Age": "young"}', "given twice"),
        ('{"age": "old", "intensity": "1,5"}', 'a number like 1.5, not "1,5"'),
        ('{"age": "old:NaN"}', "from 0 to 2.5"),
        ('{"action": " Spare"}', "cannot spare faces"),
        ('{"age": 60}', "age must be text"),
        ('{\n"age": "old"\n"gender": "male"}', "not valid JSON .line 3"),
        ("", "not valid JSON .Empty"),
        ("[]", "not a preset"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    (tmp_path / "p.json").write_text(text)
    with pytest.raises(InputError, match=rf"p\.json.*{message}"):
        presets.load_preset(tmp_path / "p.json")


@pytest.mark.parametrize("name", ["", "../up", "a/b", ".hidden", "Older"])
def test_names_that_cannot_be_saved(name):
    with pytest.raises(UsageError):
        presets.user_path(name)
