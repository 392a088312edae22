import json

import pytest

from guise.core.domain.attempt import FIRST, Attempt
from guise.core.domain.face import Face
from guise.core.domain.outcome import BY_CHOICE, CHILD, STILL_MATCHED, Outcome, Risk
from guise.core.domain.recipe import Recipe

FACE = Face((1, 2, 30, 40), 0.9)


def planned(attempt=FIRST, problem=None, child=False, **asked):
    return Outcome.planned(FACE, Recipe(**asked), attempt, problem=problem, child=child)


def checked(outcome, *similarities):
    for similarity in similarities:
        outcome = outcome.checked(similarity, match=0.4, close=0.2, encoded=True)
    return outcome


@pytest.mark.parametrize(
    ("outcome", "verdict", "reason", "risk", "concerns"),
    [
        (checked(planned(), 0.1), "clear", None, Risk.NONE, 0),
        (checked(planned(), 0.199), "clear", None, Risk.NONE, 0),
        (checked(planned(), 0.2), "close", None, Risk.DOUBT, 1),
        (checked(planned(), 0.3, 0.1), "close", None, Risk.DOUBT, 1),
        (checked(planned(), 0.1, 0.4, 0.3), "matched", None, Risk.EXPOSED, 1),
        (checked(planned(identity="negate"), 0.0), "unprotected", None, Risk.EXPOSED, 1),
        (planned(), "unchecked", None, Risk.DOUBT, 0),
        (planned(action="spare", child=True), "spared", None, Risk.CHOSEN, 1),
        (planned(action="cover"), "covered", BY_CHOICE, Risk.NONE, 0),
        (planned(problem="too small"), "covered", "too small", Risk.NONE, 1),
        (planned(Attempt(failed=True)), "covered", STILL_MATCHED, Risk.NONE, 1),
        (planned(child=True, problem="too small"), "covered", CHILD, Risk.NONE, 1),
        (planned(child=True, children="alter"), "unchecked", None, Risk.DOUBT, 0),
        (Outcome.dismissed(FACE), "dismissed", None, Risk.EXPOSED, 1),
    ],
)
def test_each_case_has_one_verdict_which_a_report_keeps(outcome, verdict, reason, risk, concerns):
    assert (outcome.verdict, outcome.reason, outcome.risk, len(outcome.concerns)) == (
        verdict,
        reason,
        risk,
        concerns,
    )
    assert Outcome.from_dict(json.loads(json.dumps(outcome.to_dict()))) == outcome
