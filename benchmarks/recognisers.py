"""Each recogniser's thresholds and accuracy on lfw: `python -m benchmarks.recognisers`."""

import numpy as np

from benchmarks.tables import markdown
from benchmarks.template_tables import cell
from guise.core.model_set import Models
from guise.core.protect.check import cover_bar
from guise.core.recognition.matcher import MATCHERS
from guise.core.recognition.verification import calibrate, pair_scores
from guise.core.suppression.evaluation import interval, resamples
from guise.core.suppression.labelled import Labelled
from guise.training.face_sets import data_parser
from guise.training.template_sets import lfw_comparable


def _accuracy(test: Labelled, threshold: float) -> list[float] | None:
    """Over every pair, with pairs of one person and of two weighing the same."""
    same = test.people[:, None] == test.people
    right = (test.templates @ test.templates.T >= threshold) == same
    counts, genuine = resamples(test.people), same & ~np.eye(len(test), dtype=bool)
    own = counts @ (genuine & right).sum(axis=1) / (counts @ genuine.sum(axis=1))
    others = (counts @ (~same & right) * counts).sum(axis=1) / (counts @ ~same * counts).sum(axis=1)
    return interval((own + others) / 2)


def _reaching(people: Labelled, threshold: float) -> str:
    genuine, impostor = pair_scores(people.templates, people.people)
    return f"{(genuine >= threshold).mean():.1%} / {(impostor >= threshold).mean():.2%}"


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--matcher", choices=MATCHERS, action="append", help="default: both")
    args = parser.parse_args()
    accuracies, rates = [], []
    for matcher in (Models(matcher=name).matcher for name in args.matcher or MATCHERS):
        validation, test = (lfw_comparable(args, matcher, split) for split in ("validation", "test"))
        levels = calibrate(validation.templates, validation.people) | {"cover bar": cover_bar(matcher)}
        groups = test, test.where(test.female), test.where(~test.female)
        accuracies.append([matcher.name, *(cell(_accuracy(g, levels["balanced_threshold"])) for g in groups)])
        rates += [
            [matcher.name, name, f"{level:.3f}", *(_reaching(group, level) for group in groups)]
            for name, level in levels.items()
        ]
    print(f"{len(test)} photos of {len(set(test.people))} people\n")
    print(markdown(["accuracy, %", "all", "women", "men"], accuracies))
    print("Pairs that reach each threshold: of one person / of strangers\n")
    print(markdown(["recogniser", "threshold", "value", "all", "women", "men"], rates))


if __name__ == "__main__":
    main()
