"""Train the attribute reader: `python -m training.reader DATA`."""

import torch
from safetensors.torch import save_file

from guise.core.detection.attributes import CROP, KIND, READER_FILE
from guise.training import reader_network
from guise.training.export import save_network
from guise.training.fairface import load_portraits
from guise.training.head_sets import load_minors, press_portraits, reader_faces
from guise.training.heads_command import start
from guise.training.reader_fit import Faces, fit_reader
from guise.training.resnet import imagenet_weights


def main() -> None:
    options = start(__doc__, READER_FILE)
    portraits = load_portraits(options.data, "model", options.cache)
    portraits += load_minors(options.data, options.cache, test=False)
    portraits += press_portraits(options.data, options.cache)
    faces = Faces(*map(torch.tensor, reader_faces(options.data, portraits)))
    reader = reader_network.reader(imagenet_weights())
    steps = fit_reader(reader, faces, options.seconds)

    weights = {name: values.contiguous() for name, values in reader.state_dict().items()}
    save_file(weights, options.cache / f"{options.output.stem}-torch.safetensors")
    example = torch.rand(1, 3, CROP.side, CROP.side)
    save_network(reader, example, options.output, KIND, {"steps": steps})


if __name__ == "__main__":
    main()
