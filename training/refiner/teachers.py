"""The attribute reader and the recogniser, in a form that gradients pass through."""

import onnx
import torch
from torch import Tensor
from torch.nn import functional

from guise.core.detection import attributes
from guise.core.gpu.graph import Graph
from guise.core.model_files import shipped
from guise.core.model_store import read_model
from guise.core.recognition import recogniser
from guise.core.recognition.crops import OVAL
from guise.core.recognition.matcher import RECOGNISER_FILE
from guise.core.recognition.network import FaceNetwork
from guise.core.render.refiner import SIZE

_STAGES = [f"/body/body.0/layer{number}/layer{number}.1/Relu_1_output_0" for number in (1, 2, 3)]
_SHAKE = torch.tensor([0.025, 0.025, 0.02])  # of a crop's size, so that no pattern of pixels can fool them


def places_of(crops: Tensor, size: tuple[int, int]) -> Tensor:
    """Where the pixels of `crops` (N, 2, 3) lie in the view, a little shaken, for `cut`."""
    shaken = torch.eye(2, 3) + _SHAKE * torch.randn(len(crops), 2, 3)
    own = (functional.affine_grid(shaken, [len(crops), 1, *size[::-1]], False) + 1) * torch.tensor(size) / 2
    places = (own - 0.5) @ crops[:, None, :, :2].mT + crops[:, None, None, :, 2]
    return (2 * places + 1) / torch.tensor(SIZE) - 1


def cut(planes: Tensor, places: Tensor) -> Tensor:
    crops = functional.grid_sample(planes, places, padding_mode="border", align_corners=False)
    return crops.contiguous(memory_format=torch.channels_last)


class Teachers:
    def __init__(self) -> None:
        graph = read_model(shipped(attributes.READER_FILE), attributes.KIND).arrays["graph"]
        model = onnx.load_from_string(graph.tobytes())
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in _STAGES)
        self._reader = Graph(model.SerializeToString()).float()
        self._reader.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        weights = read_model(shipped(RECOGNISER_FILE), recogniser.KIND).arrays
        self._recogniser = FaceNetwork.with_weights(weights).requires_grad_(False)
        calibration = read_model(shipped(recogniser.CALIBRATION_FILE), recogniser.CALIBRATION_KIND)
        self._shared = torch.tensor(calibration.arrays["shared"], dtype=torch.float32)

    def read(self, crops: Tensor) -> tuple[tuple[Tensor, ...], tuple[Tensor, ...]]:
        """Each attribute's logits, and the features of each stage."""
        outputs = self._reader(crops / 255)
        return outputs[: len(attributes.CLASSES)], outputs[-len(_STAGES) :]

    def templates(self, crops: Tensor) -> Tensor:
        """As `Recogniser.embed` gives them."""
        oval = torch.from_numpy(OVAL)
        crops = crops - (crops * oval).sum((2, 3), keepdim=True) / oval.sum()
        crops = crops * oval / ((crops**2 * oval).sum((2, 3), keepdim=True) / oval.sum() + 4).sqrt()
        templates = self._recogniser(crops.permute(0, 2, 3, 1))
        return functional.normalize(templates - templates @ self._shared.T @ self._shared)
