import itertools
from collections import Counter

import numpy as np
import pytest

from guise.core.domain.errors import UsageError
from guise.core.domain.recipe import Recipe
from guise.core.schemes.closeness import deal_classes, parse_proportions, total_variation
from guise.core.schemes.clustering import cluster
from guise.core.schemes.diversity import l_diverse
from guise.core.schemes.k_same import k_same
from guise.core.schemes.plan import Options, plan_batch
from tests.loaded import MODELS

CLASSES = {"gender": ("female", "male"), "age": ("young", "middle", "old")}


def plan(subjects, matcher, identity, **options):
    recipes = [Recipe(identity=identity, seed=n) for n in range(len(subjects))]
    return plan_batch(subjects, recipes, Options(**options), model=MODELS.face_model, matcher=matcher, seed=1)


def test_clustering_joins_photos_of_a_person_but_not_faces_of_a_picture(photo_of):
    templates = [
        photo_of(person, photo).template for person, photo in [(1, 0), (2, 0), (1, 1), (2, 1), (3, 0)]
    ]
    assert cluster(templates, "abcde", 0.4) == [0, 1, 0, 1, 2]
    assert cluster(templates, "abade", 0.4) == [0, 1, 2, 1, 3]
    assert cluster([templates[0]] * 2, "aa", 0.4) == [0, 0]
    assert cluster([], [], 0.4) == []


@pytest.mark.parametrize("seed", range(20))
def test_every_k_same_group_has_k_people_and_their_mean(seed):
    random = np.random.default_rng(seed)
    k, people = int(random.integers(2, 6)), [*range(6), *random.integers(0, 25, 40)]
    residuals, people = random.normal(size=(len(people), 4)), np.array(people)
    count = len(set(people))
    found = k_same(residuals, people.tolist(), k, -np.ones((count, count)), np.ones(count))
    groups = np.array(found.groups)
    assert len(set(groups)) == len(set(people)) // k
    assert found.k == min(len(set(people[groups == group])) for group in groups) >= k
    for face, group in enumerate(groups):
        assert set(groups[people == people[face]]) == {group}
        means = [residuals[people == person].mean(axis=0) for person in set(people[groups == group])]
        assert np.allclose(found.residuals[face], np.mean(means, axis=0))


@pytest.mark.parametrize("seed", range(20))
def test_one_person_taken_for_several_does_not_inflate_k(seed):
    random = np.random.default_rng(seed)
    truth = random.permutation([*range(5), *random.integers(0, 5, 9)])
    alike = np.where(truth[:, None] == truth, 0.1, -random.random((14, 14)))
    found = k_same(random.normal(size=(14, 4)), range(14), 4, np.minimum(alike, alike.T), np.ones(14))
    assert 4 <= found.k <= min(len(set(truth[np.equal(found.groups, group)])) for group in found.groups)


def test_a_weak_recogniser_makes_larger_groups_unless_a_table_names_everyone(photo_of, matcher, tmp_path):
    subjects, matcher.accuracy = [photo_of(person, 0) for person in range(12)], 0.9
    assert plan(subjects, matcher, "k-same", k=3).achieved == {
        "k": 3,
        "people": 12,
        "groups": 2,
        "unnamed": 12,
    }
    (table := tmp_path / "people.csv").write_text(
        "file,person\n" + "".join(f"{n}-0.jpg,{n}\n" for n in range(12))
    )
    assert plan(subjects, matcher, "k-same", k=3, table=table).achieved["groups"] == 4


def test_k_same_suspects_a_count_that_rests_on_narrow_matches(photo_of, matcher):
    subjects = [photo_of(person, photo) for person in range(3) for photo in range(4)]
    matcher.accuracy, matcher.threshold, matcher.catch_threshold = 0.9, 0.7, 0.5
    with pytest.raises(UsageError, match="name the people in a table"):
        plan(subjects, matcher, "k-same", k=3)


def test_k_same_counts_people_not_photos(photo_of, matcher):
    subjects = [photo_of(person, photo) for person in range(2) for photo in range(5)]
    with pytest.raises(UsageError, match=r"at least 3 different people.*have 2"):
        plan(subjects, matcher, "k-same", k=3)
    found = plan([*subjects, photo_of(2, 0)], matcher, "k-same", k=3)
    assert found.achieved == {"k": 3, "people": 3, "groups": 1, "unnamed": 11} and "k = 3" in found.summary
    assert len({recipe.residual for recipe in found.recipes}) == 1


def test_a_spared_person_does_not_count_towards_k(photo_of, matcher):
    subjects = [photo_of(person, 0) for person in range(3)]
    with pytest.raises(UsageError, match="have 2"):
        plan(subjects, matcher, "k-same", k=3, references=[photo_of(0, 1).template])


def test_l_diversity_deals_the_same_l_identities_evenly(photo_of, matcher):
    model = MODELS.face_model
    counts = Counter(l_diverse(model, 23, 5, seed=4))
    assert sorted(counts.values()) == [4, 4, 5, 5, 5]
    assert set(l_diverse(model, 3, 5, seed=4)) < set(counts)
    firsts = [l_diverse(model, 2, 2, seed)[0] == tuple(model.draw_identity(seed, 0)) for seed in range(200)]
    assert 75 < sum(firsts) < 125
    assert plan([photo_of(n, 0) for n in range(3)], matcher, "l-diverse", diversity=10).achieved == {"l": 3}


@pytest.mark.parametrize("seed", range(15))
def test_no_other_dealing_has_a_smaller_t(seed):
    random = np.random.default_rng(seed)
    shares, count = dict(zip("abc", random.dirichlet([1, 1, 1]), strict=True)), int(random.integers(1, 12))
    best = min(total_variation(shares, way) for way in itertools.combinations_with_replacement("abc", count))
    assert total_variation(shares, deal_classes(shares, range(count), seed)) == pytest.approx(best)


def test_t_is_reported_and_a_pseudonym_keeps_one_class(photo_of, matcher, key_file):
    subjects = [photo_of(0, photo) for photo in range(3)] + [photo_of(1, 0)]
    halves = {"gender": {"female": 0.5, "male": 0.5}}
    assert plan(subjects, matcher, "replace", proportions=halves).achieved["t"] == {"gender": 0}
    found = plan(subjects, matcher, "pseudonym", proportions=halves, key_file=key_file)
    assert len({recipe.gender for recipe in found.recipes[:3]}) == 1
    assert found.achieved["t"] == {"gender": 0.25}


@pytest.mark.parametrize(
    "text", ["female=0.25,male=0.75", " Female = 25%; MALE=75 % ,", "female=25,gender.male=75"]
)
def test_proportions_as_people_type_them(text):
    assert parse_proportions(text, CLASSES) == {"gender": {"female": 0.25, "male": 0.75}}


@pytest.mark.parametrize(
    "text", ["", "female", "female=0.5", "woman=1", "old=nan", "old=2,young=-1", "old=1,old=1", "old=0,5"]
)
def test_wrong_proportions_are_refused(text):
    with pytest.raises(UsageError):
        parse_proportions(text, CLASSES)


def test_faces_that_a_mistyped_table_leaves_out_are_counted(photo_of, matcher, tmp_path):
    (table := tmp_path / "people.csv").write_text("file,person\n0-0.jpg,Ann\n1-O.jpg,Bo\n")
    planned = plan([photo_of(person, 0) for person in range(3)], matcher, "k-same", k=2, table=table)
    assert planned.achieved["unnamed"] == 2 and "no table of people names: 2" in planned.summary
