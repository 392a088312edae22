"""What to say before an export."""

from collections import Counter
from collections.abc import Sequence

from guise import Outcome, Risk, Verdict
from guise.core.export.report import counted, some_of
from guise.gui.state.picture import Picture
from guise.gui.state.wording import tone_of

_WARNINGS = {
    Verdict.CLOSE: "too close to call: try another face, or a cover",
    Verdict.UNCHECKED: "not checked",
}
_NAMED = 6  # people
_DOUBTFUL = "doubtful (perhaps not a face), and hidden to be safe"


def _warning(outcome: Outcome) -> str:
    return outcome.concerns[0] if outcome.risk == Risk.EXPOSED else _WARNINGS.get(outcome.verdict, _DOUBTFUL)


def warnings(pictures: Sequence[Picture], people: Sequence[str] = ()) -> list[tuple[str, str]]:
    """Sentences, the most pressing first, each with its tone. `people` are the session's names."""

    def line(text: str, where: Sequence[Picture], tone: str) -> tuple[str, str]:
        names = some_of([picture.path.name for picture in dict.fromkeys(where)])
        return (f"{text} ({names})." if len(pictures) > 1 else f"{text}.", tone)

    groups: dict[tuple[Risk, str], list[Picture]] = {}
    for picture in pictures:
        for outcome in map(picture.outcome, picture.listed):
            if outcome.risk >= Risk.DOUBT and outcome.verdict != Verdict.SPARED:
                groups.setdefault((outcome.risk, _warning(outcome)), []).append(picture)
    lines = [
        line(f"{counted(len(where), 'face')} {text}", where, tone_of(risk))
        for (risk, text), where in sorted(groups.items(), key=lambda group: -group[0][0])
    ]
    if errors := [check.error for each in pictures for check in each.checks.values() if check.error]:
        lines.append((f"The result cannot be checked: {errors[0]}", "warning"))
    if changed := [picture for picture in pictures if picture.note]:
        text = f"{counted(len(changed), 'file')} changed after editing: see that the covers still fit"
        lines.append(line(text, changed, "warning"))
    if faceless := [picture for picture in pictures if picture.faceless]:
        lines.append(line(f"No face was found in {counted(len(faceless), 'picture')}", faceless, "warning"))
    if failed := [picture for picture in pictures if picture.error]:
        lines.append(line(f"{counted(len(failed), 'file')} could not be read", failed, "warning"))
    if spared := [(p, e) for p in pictures for e in p.faces if p.outcome(e).verdict == Verdict.SPARED]:
        text = f"{counted(len(spared), 'face')} spared, and recognisable as you asked"
        tone = tone_of(max(picture.outcome(edit).risk for picture, edit in spared))
        names = Counter(
            people[edit.person] if people and edit.person is not None else "" for _, edit in spared
        )
        who = some_of([f"{count} of {name}" for name, count in names.most_common() if name], _NAMED)
        rest = f"; {names['']} with no name" * ("" in names)
        lines.append((f"{text}: {who}{rest}.", tone) if who else line(text, [p for p, _ in spared], tone))
    if len(pictures) > 1 and (left := sum(picture.unreviewed for picture in pictures)):
        lines.append((f"{counted(left, 'face')} not marked as reviewed.", "muted"))
    return lines


def risk_of(pictures: Sequence[Picture]) -> Risk:
    return max((each.outcome(edit).risk for each in pictures for edit in each.listed), default=Risk.NONE)
