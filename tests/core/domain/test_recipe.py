import json

import pytest

from guise.core.domain.errors import UsageError
from guise.core.domain.recipe import Recipe, Target


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("KEEP", None),
        ("Male:2", Target(("male",), 2)),
        (" black + White ", Target(("black", "white"), 1.5)),
        ("neutral", Target((), 1.5)),
    ],
)
def test_targets_are_read_as_typed(text, target):
    assert Target.parse(text) == target


@pytest.mark.parametrize("text", ["male:3", "male:-1", "male:nan", "male:much", "male:"])
def test_a_wrong_intensity_is_refused(text):
    with pytest.raises(UsageError, match="intensity"):
        Target.parse(text)


def test_a_recipe_survives_json():
    recipe = Recipe(race=Target(("a", "b"), 2, (1, 3)), identity="k-same", residual=(0.25, -1))
    assert Recipe.from_dict(json.loads(json.dumps(recipe.to_dict()))) == recipe


def test_seeds_are_fresh_repeatable_by_label_and_never_shown():
    recipe = Recipe()
    assert recipe.seed != Recipe().seed and str(recipe.seed) not in repr(recipe)
    assert recipe.reseeded("a", 1) == recipe.reseeded("a", 1) != recipe.reseeded("a", 2)


@pytest.mark.parametrize(
    ("fields", "recognisable"),
    [
        ({}, False),
        ({"identity": "average"}, False),
        ({"identity": "keep", "action": "cover"}, False),
        ({"identity": "negate"}, True),
        ({"identity": "scale"}, True),
        ({"identity_strength": 0.9}, True),
        ({"action": "spare"}, True),
    ],
)
def test_what_leaves_a_face_recognisable(fields, recognisable):
    assert Recipe(**fields).recognisable_by_choice == recognisable
