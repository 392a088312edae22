"""Rebuilds models/recogniser-calibration.safetensors: `python -m training.calibration`."""

from pathlib import Path

import numpy as np

from guise.core.detection.attributes import CLASSES
from guise.core.domain.face import keypoints_of
from guise.core.model_set import Models
from guise.core.model_store import Stored, write_model
from guise.core.recognition.recogniser import CALIBRATION_FILE, CALIBRATION_KIND
from guise.core.recognition.verification import accuracy, calibrate, fair_threshold, pair_scores, without
from guise.training.face_sets import data_parser
from guise.training.fairface import load_portraits
from guise.training.template_sets import lfw_templates

# Any more groups cost accuracy on the validation people, and even out little.
_GROUPS = ("black", "east-asian", "south-asian", "white", "old")
_FACES = 500  # of each


def main() -> None:
    args, recogniser = data_parser(__doc__).parse_args(), Models().built_in
    portraits, groups = load_portraits(args.data, "model", args.cache), {}
    for group in _GROUPS:
        members = [each for each in portraits if group in each.labels.values()][:_FACES]
        groups[group] = recogniser.extract([(p.pixels, keypoints_of(p.landmarks)) for p in members])
    means = [templates.mean(axis=0) for templates in groups.values()]
    shared = np.ascontiguousarray(np.linalg.qr(np.transpose(means))[0].T)
    validation, test = (lfw_templates(args, recogniser, split) for split in ("validation", "test"))
    facts = calibrate(without(validation.templates, shared), validation.people)
    facts["fair_threshold"] = fair_threshold(without(groups[race], shared) for race in CLASSES["race"])
    scores = pair_scores(without(test.templates, shared), test.people)
    facts["accuracy"] = accuracy(*scores, facts.pop("balanced_threshold"))
    print(facts)
    write_model(Path("models") / CALIBRATION_FILE, CALIBRATION_KIND, Stored({"shared": shared}, facts))


if __name__ == "__main__":
    main()
