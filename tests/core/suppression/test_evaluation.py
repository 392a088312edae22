import numpy as np
import pytest
from scipy.stats import norm

from guise.core.recognition.verification import calibrate, equal_error, pair_scores
from guise.core.suppression.attackers import ATTACKERS
from guise.core.suppression.evaluation import attack, equal_errors, gender_errors, interval, pic
from guise.core.suppression.labelled import Labelled
from tests.templates_data import made_up, made_up_splits


def test_the_eer_of_two_normal_curves():
    random = np.random.default_rng(0)
    rate, threshold = equal_error(random.normal(2, 1, 20000), random.normal(0, 1, 20000))
    assert (rate, threshold) == pytest.approx((norm.cdf(-1), 1), rel=0.04)


def test_the_folds_eer_agrees_with_the_direct_one_and_has_an_interval():
    people = made_up(size=16)
    value, low, high = interval(equal_errors(people))
    assert value == pytest.approx(equal_error(*pair_scores(people.templates, people.people))[0], abs=0.01)
    assert 0 < low < value < high < 2 * value


def test_the_eer_is_right_for_a_recogniser_whose_similarities_are_all_near_one():
    people = made_up(size=16)
    stored = people.with_templates(people.templates * 20 + 128)  # as in bytes
    direct = equal_error(*pair_scores(stored.templates, stored.people))[0]
    assert equal_errors(stored)[0] == pytest.approx(direct, abs=0.01)


def test_the_eer_of_few_people_is_not_too_low():
    few = [equal_errors(made_up(20, 8, seed=seed))[0] for seed in range(40)]
    assert np.mean(few) == pytest.approx(equal_errors(made_up(size=8))[0], rel=0.12)


def test_thresholds_let_through_the_stated_share_of_new_strangers():
    known, new = made_up(), made_up(seed=1)
    levels, (_, impostor) = calibrate(known.templates, known.people), pair_scores(new.templates, new.people)
    assert (impostor >= levels["threshold"]).mean() == pytest.approx(0.001, rel=0.35)
    assert (impostor >= levels["catch_threshold"]).mean() == pytest.approx(0.05, rel=0.2)


def test_pic_is_equation_seven():
    assert pic(*np.array([0.4, 0.03, 0.05, 0.02])) == pytest.approx(7 - 0.5)
    assert interval(pic(*np.array([[0.4], [0.03], [0.0], [0.02]]))) is None


def test_pic_gains_nothing_from_an_attacker_who_need_only_swap_the_answers():
    assert pic(*np.array([0.95, 0.02, 0.05, 0.02])) == pytest.approx(0)


@pytest.mark.parametrize("seed", range(3))
def test_folds_keep_people_whole_and_genders_even(seed):
    people = np.random.default_rng(seed).integers(0, 200, 600)
    rows = Labelled(np.zeros((600, 1)), people, people % 4 == 0)
    folds = rows.folds(5)
    assert len(set(zip(people, folds, strict=True))) == len(set(people))
    assert np.ptp([len(set(people[rows.female & (folds == fold)])) for fold in range(5)]) <= 1
    assert set(rows.thinned(len(set(people))).people) == set(people)


def test_fic_is_balanced_and_ignores_where_the_threshold_was_put():
    whole = made_up()
    few_women = whole.where(~whole.female | (whole.people % 10 == 0))
    assert gender_errors(few_women, np.zeros(len(few_women)))[0] == 0.5
    assert gender_errors(few_women, few_women.female + 100.0)[0] == 0


def test_attackers_find_nothing_where_there_is_nothing():
    assert attack(made_up_splits(shift=0, stretch=1))["worst"]["accuracy"][0] < 0.6


def test_gender_in_the_spread_alone_escapes_only_the_linear_attackers():
    table = attack(made_up_splits(shift=0, stretch=3))["attackers"]
    for name, known in table.items():
        for figure in known.values():
            assert figure[0] < 0.63 if "logistic" in name else figure[0] > 0.8, name


def test_gender_that_was_only_made_faint_is_brought_back():
    faint = made_up_splits(stretch=1).through(lambda rows: rows * np.float32([0.001] + [1] * 31))
    errors = {
        name: min(
            gender_errors(faint.test, row)[0] for row in ATTACKERS[name](faint.train, faint.test.templates)
        )
        for name in ("logistic regression", "tuned logistic regression")
    }
    assert errors["logistic regression"] > 0.4
    assert errors["tuned logistic regression"] < 0.1
