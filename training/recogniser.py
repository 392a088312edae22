"""Rebuild models/recogniser.safetensors: `python -m training.recogniser --data FOLDER`."""

from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import normalize

from guise import models
from guise.core.model_store import fingerprint
from guise.core.recognition.matcher import RECOGNISER_FILE
from guise.core.recognition.recogniser import KIND
from guise.training.export import save_network
from guise.training.face_sets import FaceSet, data_parser, load_face_set
from guise.training.recogniser_fit import features_of, fine_tune, plain_crops, stacked, within_whitening
from guise.training.recogniser_network import FaceNetwork

_STEPS = 1800
_EXAMPLES = 64  # on which the file is tried; what 8 bits cost varies by half from face to face
# Both were chosen on the validation people.
_SHRINK = 1.5  # of the last whitening
_STRESS = 0.1  # the power of its variance by which each direction is then stretched


@torch.no_grad()
def whiten(network: FaceNetwork, train: FaceSet) -> None:
    """Centre the head's output, damp the directions in which one person's photos still differ, and stress
    the broad ones, which carry over to new people best.
    """
    templates = network.head(features_of(network, plain_crops(train)))
    labels = torch.from_numpy(np.unique(train.people, return_inverse=True)[1])
    mean = templates.mean(0)
    matrix = within_whitening(normalize(templates - mean), labels, _SHRINK)
    variances, axes = torch.linalg.eigh(torch.cov(matrix @ (templates - mean).T))
    matrix = axes * variances**_STRESS @ axes.T @ matrix
    matrix /= torch.linalg.matrix_norm(matrix, 2)
    network.head.weight.copy_(matrix @ network.head.weight)
    network.head.bias.copy_(matrix @ (network.head.bias - mean))


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--steps", type=int, default=_STEPS)
    args = parser.parse_args()
    lfw, cfp = (load_face_set(args.data, name, args.cache) for name in ("lfw", "cfp"))
    train, validation = lfw.split("train"), lfw.split("validation")
    checkpoint = args.cache / "recogniser-checkpoint.safetensors"
    network = fine_tune(train + cfp, validation, steps=args.steps, seed=0, checkpoint=checkpoint)
    whiten(network, train)
    facts = {"id": fingerprint({name: each.numpy() for name, each in network.state_dict().items()})}
    example = stacked([*islice(plain_crops(validation), _EXAMPLES)])
    save_network(network, example, Path(models.__file__).with_name(RECOGNISER_FILE), KIND, facts)


if __name__ == "__main__":
    main()
