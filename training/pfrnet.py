"""Rebuild the PFRNet files in models/: `python -m training.pfrnet --data FOLDER`."""

from pathlib import Path

import numpy as np

import models
from core.templates.evaluation import Splits, attack, equal_errors
from core.templates.matcher import load_matcher
from core.templates.variants import variant_file
from training.face_sets import data_parser
from training.pfrnet_fit import VARIANTS, fit
from training.pfrnet_package import package
from training.template_sets import lfw_splits


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--variant", choices=list(VARIANTS), action="append", help="default: both")
    args = parser.parse_args()
    recogniser = load_matcher()
    plain = lfw_splits(args, recogniser)
    for variant in args.variant or VARIANTS:
        fitted = fit(plain.train, plain.validation, VARIANTS[variant])
        # The default variant is chosen on these figures, which leave the test people out.
        choosing = Splits(plain.train, plain.validation.where(np.arange(0)), plain.validation).through(
            fitted.z_ind
        )
        ratio = equal_errors(choosing.test)[0] / equal_errors(plain.validation)[0]
        print(
            f"{variant}, step {fitted.step}, validation: eer x {ratio:.2f}, {attack(choosing)['worst']}",
            flush=True,
        )
        package(fitted, plain, variant, recogniser.id, Path(models.__file__).with_name(variant_file(variant)))


if __name__ == "__main__":
    main()
