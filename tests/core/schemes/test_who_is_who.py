import numpy as np
import pytest

from guise.core.domain.face import Face
from guise.core.schemes.appearance import describe, resemblance
from guise.core.schemes.clustering import cluster, cluster_people, same_person_bar
from guise.core.schemes.sparing import find_spared, suggest

FACE = Face((45, 30, 30, 40), 1.0)
RED, BLUE, BLACK, FAIR = (190, 30, 30), (30, 50, 170), (25, 20, 20), (220, 190, 120)


def dressed(hair, shirt, *, light=1.0, height=140):
    pixels = np.full((140, 120, 3), 128.0)
    pixels[18:60, 38:82], pixels[34:70, 47:73], pixels[70:, 28:92] = hair, (175, 125, 100), shirt
    return describe(np.clip(pixels[:height] * light, 0, 255).astype(np.uint8), FACE)


HERS, HIS = dressed(FAIR, RED), dressed(BLACK, BLUE)
AXES = np.eye(16)


def like(similarity, otherwise):
    """A template that is so like the first axis, and otherwise along another."""
    return similarity * AXES[0] + np.sqrt(1 - similarity**2) * AXES[otherwise]


def test_an_outfit_is_known_in_other_light_and_what_is_cut_off_does_not_count():
    others = [dressed(FAIR, RED, light=0.7), dressed(FAIR, BLUE, height=66), dressed(FAIR, BLUE), HIS]
    dimmed, cut_off, changed, stranger = resemblance(HERS[None], np.array(others))[0]
    assert dimmed > 0.2 > cut_off > changed > stranger


def test_only_one_clear_match_a_picture_is_spared(matcher):
    templates = [like(value, 1) for value in (0.6, 0.9, 0.1, 0.45, 0.8, 0.78)]
    assert find_spared([AXES[0]], templates, "aaabcc", matcher) == {1}


def test_a_lone_face_is_not_spared_at_a_likeness_that_strangers_of_some_race_reach(matcher):
    assert find_spared([AXES[0]], [like(0.55, 1)], "a", matcher) == {0}
    matcher.fair_threshold = 0.6
    assert find_spared([AXES[0]], [like(0.55, 1), like(0.65, 2)], "ab", matcher) == {1}


def test_several_photos_of_a_person_find_what_none_finds_alone(matcher):
    references, (her, stranger) = [like(0.7, n) for n in (1, 2, 3)], (like(0.64, 4), like(0.2, 5))
    assert not any(find_spared([each], [her, stranger], "ab", matcher) for each in references)
    assert find_spared([*references, AXES[9]], [her, stranger, AXES[9]], "abc", matcher) == {0, 2}
    offered = [
        suggest([*references, her], [HERS] * 4, "abcd", confirmed, matcher)[-1]
        for confirmed in ([0], [0, 1, 2])
    ]
    assert [(each.face, each.sure) for each in offered] == [(3, False), (3, True)]


def test_clothes_rank_a_face_first_even_a_profile_but_are_never_sure(matcher):
    templates = [AXES[0], like(0.35, 1), like(0.3, 2), None, None, like(0.46, 3), None]
    found = suggest(templates, [HERS, HIS, HERS, HIS, HERS, HERS, HIS], "abbccde", [0], matcher)
    assert [(each.face, each.sure) for each in found] == [(5, False), (2, False), (4, False)]


@pytest.mark.parametrize("seed", range(20))
def test_whatever_people_wear_a_sure_suggestion_is_one_that_the_recogniser_would_spare(seed, matcher):
    random = np.random.default_rng(seed)
    templates = [AXES[0], *(like(random.random(), n) for n in range(1, 16))]
    pictures = ["own", *random.choice(list("abcdef"), 15)]
    found = suggest(templates, [HERS, *random.choice([HERS, HIS], 15)], pictures, [0], matcher)
    assert {each.face for each in found if each.sure} <= find_spared([AXES[0]], templates, pictures, matcher)
    assert len({"own", *(pictures[each.face] for each in found)}) == len(found) + 1


def test_a_weak_match_joins_only_where_nobody_else_comes_close(matcher):
    templates = [AXES[0], like(0.34, 1), AXES[5], AXES[6]]
    assert cluster_people(templates, "abcd", matcher) == [0, 1, 2, 3]  # a strong recogniser is believed
    matcher.accuracy = 0.93
    assert cluster(templates, "abcd", same_person_bar(matcher, 4)) == [0, 1, 2, 3]
    assert cluster_people(templates, "abcd", matcher) == [0, 0, 1, 2]
    assert cluster_people(templates, "aacd", matcher) == [0, 1, 2, 3]
    rival = 0.3 * AXES[0] + 0.22 * AXES[1] + np.sqrt(1 - 0.3**2 - 0.22**2) * AXES[2]
    assert cluster_people([*templates, rival], "abcde", matcher) == [0, 1, 2, 3, 4]


def test_an_outfit_joins_a_persons_photos_but_a_uniform_joins_nobody(matcher):
    matcher.accuracy = 0.93
    templates, others = [AXES[0], like(0.2, 1), AXES[5], AXES[6]], [HIS, dressed(BLACK, FAIR)]
    assert cluster_people(templates, "abcd", matcher, [HERS, HERS, *others]) == [0, 0, 1, 2]
    assert cluster_people(templates, "abcd", matcher, [HERS] * 4) == [0, 1, 2, 3]


def test_where_one_light_makes_everyone_alike_a_match_must_be_stronger(matcher):
    lookalike, her = like(0.55, 1), like(0.85, 2)
    for usual, spared in ((0.0, {0, 1}), (0.3, {1})):
        crowd = [like(usual, n) for n in range(3, 12)]
        assert find_spared([AXES[0]], [lookalike, her, *crowd], "ab" + "a" * 9, matcher) == spared
