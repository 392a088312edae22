"""Train the detector's proposer, and then its judge: python -m training.detector

It also reads Debian's packages tuxpaint-stamps-default and gcompris-qt-data.
"""

import functools
from pathlib import Path

import torch

from guise.core.detection import judge, proposer
from guise.core.detection.search import Detector
from guise.training.detector_material import gather
from guise.training.detector_scenes import Composer
from guise.training.export import save_network
from guise.training.face_sets import data_parser
from guise.training.judge_fit import fit_judge, mistakes_of
from guise.training.proposer_fit import fit_proposer

_MODELS = Path(__file__).parents[1] / "models"
_MINED_FROM = 0.04  # the proposer's score; well under what the judge is shown in use


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--share", type=Path, default=Path("/usr/share"), help="where those packages lie")
    parser.add_argument("--proposer", type=float, default=60, help="minutes; 0 keeps the present one")
    parser.add_argument("--judge", type=float, default=60, help="the same")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    composer = Composer(gather(args.data, args.share, args.cache)).with_heaps()
    if args.proposer:
        network = fit_proposer(composer, 60 * args.proposer, args.cache / proposer.PROPOSER_FILE)
        save_network(network, torch.randn(1, 4, 64, 64), _MODELS / proposer.PROPOSER_FILE, proposer.KIND)
    if args.judge:
        propose = functools.partial(proposer.propose, Detector().proposer, least=_MINED_FROM)
        mistakes = mistakes_of(propose, composer)
        network = fit_judge(composer, mistakes, 60 * args.judge, args.cache / judge.JUDGE_FILE)
        example = torch.randn(1, 3, judge.SIDE, judge.SIDE)
        save_network(network, example, _MODELS / judge.JUDGE_FILE, judge.KIND)


if __name__ == "__main__":
    main()
