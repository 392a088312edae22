"""Train the face parser: `python -m training.parser DATA`."""

import torch

from guise.core.detection.parser import CROP, KIND, PARSER_FILE
from guise.training.export import save_network
from guise.training.head_sets import faceless_photos, masked_heads, training_hands, unmasked_heads
from guise.training.heads_command import start
from guise.training.parser_fit import fit_parser
from guise.training.parser_network import ParserNetwork
from guise.training.parser_scenes import Heads, Scenes
from guise.training.real_hands import hand_sprites
from guise.training.resnet import imagenet_weights

_PROPS = 384  # of each kind
_UNLABELLED = 1500  # faces; labelling more would take too much of the time


def main() -> None:
    options = start(__doc__, PARSER_FILE)
    labelled = Heads(*map(torch.tensor, masked_heads(options.data, test=False)))
    unlabelled = Heads(*map(torch.tensor, unmasked_heads(options.data, options.cache, _UNLABELLED)))
    hands = torch.tensor(hand_sprites(training_hands(options.data, options.cache)))
    scenes = Scenes(torch.tensor(faceless_photos(options.data, test=False)), _PROPS, hands)
    network = ParserNetwork(imagenet_weights())
    steps = fit_parser(network, scenes, labelled, unlabelled, options.seconds)
    save_network(network, torch.rand(1, 3, CROP.side, CROP.side), options.output, KIND, {"steps": steps})


if __name__ == "__main__":
    main()
