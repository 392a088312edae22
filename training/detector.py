"""Train the detector's proposer, and then its judge: python -m training.detector DATA"""

import argparse
import functools
from pathlib import Path

import torch

from guise.core.detection import judge, proposer
from guise.core.detection.search import Detector
from guise.training.detector_scenes import Composer
from guise.training.detector_sets import load
from guise.training.export import save_network
from guise.training.judge_fit import fit_judge, mistakes_of
from guise.training.proposer_fit import fit_proposer

_ROOT = Path(__file__).parents[1]
_MINED_FROM = 0.06  # the proposer's score; well under what the judge is shown in use


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds wider/, no-faces/ and the other sets")
    parser.add_argument("--cache", type=Path, default=_ROOT / ".cache", help="for the portraits' meshes")
    parser.add_argument("--proposer-steps", type=int, default=10000, help="0 keeps the present proposer")
    parser.add_argument("--judge-steps", type=int, default=4000)
    options = parser.parse_args()
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    material, models = load(options.data, options.cache), _ROOT / "models"
    if options.proposer_steps:
        network = fit_proposer(Composer(material), options.proposer_steps)
        save_network(network, torch.randn(1, 4, 64, 64), models / proposer.PROPOSER_FILE, proposer.KIND)
    mistakes = mistakes_of(
        functools.partial(proposer.propose, Detector().proposer, least=_MINED_FROM), material
    )
    network = fit_judge(Composer(material, seed=1), mistakes, options.judge_steps)
    example = torch.randn(1, 3, judge.SIDE, judge.SIDE)
    save_network(network, example, models / judge.JUDGE_FILE, judge.KIND)


if __name__ == "__main__":
    main()
