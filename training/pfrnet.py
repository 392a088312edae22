"""Rebuild the PFRNet files in models/: `python -m training.pfrnet --data FOLDER`."""

from pathlib import Path

from guise import models
from guise.core.model_set import Models
from guise.core.suppression.attackers import rbf_svm
from guise.core.suppression.evaluation import equal_errors, gender_errors
from guise.core.suppression.variants import variant_file
from guise.training.face_sets import data_parser
from guise.training.pfrnet_fit import VARIANTS, fit
from guise.training.pfrnet_package import package
from guise.training.template_sets import lfw_splits


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--variant", choices=list(VARIANTS), action="append", help="default: both")
    args = parser.parse_args()
    recogniser = Models().built_in
    plain = lfw_splits(args, recogniser)
    known = plain.train, plain.validation
    for variant in args.variant or VARIANTS:
        fitted = fit(*known, VARIANTS[variant])
        # The default variant is chosen on these figures, which leave the test people out.
        train, validation = (part.with_templates(fitted.z_ind(part.templates)) for part in known)
        ratio = equal_errors(validation)[0] / equal_errors(plain.validation)[0]
        fic = min(gender_errors(validation, row)[0] for row in rbf_svm(train, validation.templates))
        print(
            f"{variant}, step {fitted.step}, validation: eer x {ratio:.2f}, RBF SVM {1 - fic:.1%}", flush=True
        )
        package(fitted, plain, variant, recogniser.id, Path(models.__file__).with_name(variant_file(variant)))


if __name__ == "__main__":
    main()
