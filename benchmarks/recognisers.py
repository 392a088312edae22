"""Each recogniser's thresholds and accuracy on lfw: `python -m benchmarks.recognisers`."""

import numpy as np

from core.templates.evaluation import interval, resamples
from core.templates.labelled import Labelled
from core.templates.matcher import MATCHERS, load_matcher
from core.templates.verification import calibrate, pair_scores
from training.face_sets import data_parser
from training.template_sets import lfw_templates


def _accuracy(test: Labelled, threshold: float) -> list[float] | None:
    """Over every pair, with pairs of one person and of two weighing the same."""
    same = test.people[:, None] == test.people
    right = (test.templates @ test.templates.T >= threshold) == same
    counts, genuine = resamples(test.people), same & ~np.eye(len(test), dtype=bool)
    own = counts @ (genuine & right).sum(axis=1) / (counts @ genuine.sum(axis=1))
    others = (counts @ (~same & right) * counts).sum(axis=1) / (counts @ ~same * counts).sum(axis=1)
    return interval((own + others) / 2)


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--matcher", choices=MATCHERS, action="append", help="default: both")
    args = parser.parse_args()
    for name in args.matcher or MATCHERS:
        matcher = load_matcher(name)
        validation, test = (lfw_templates(args, matcher, split) for split in ("validation", "test"))
        levels = calibrate(validation.templates, validation.people)
        print(f"{name}: {len(test)} photos of {len(set(test.people))} people")
        print(f"  accuracy and 95% interval: {np.round(_accuracy(test, levels['balanced_threshold']), 4)}")
        for group, part in (
            ("all", test),
            ("women", test.where(test.female)),
            ("men", test.where(~test.female)),
        ):
            genuine, impostor = pair_scores(part.templates, part.people)
            for level, value in levels.items():
                matched, false = (genuine >= value).mean(), (impostor >= value).mean()
                print(f"  {group}, {level} {value:.3f}: one person {matched:.1%}, strangers {false:.2%}")


if __name__ == "__main__":
    main()
