import numpy as np
import pytest

from guise.core.detection import proposer


def spot_finder(planes):
    """In the network's place: a face of the usual size wherever a cell's own pixel is white."""
    cells = np.zeros((1, 6, planes.shape[2] // 8, planes.shape[3] // 8), np.float32)
    cells[0, 0], cells[0, 4] = np.where(planes[0, 0, ::8, ::8] > 1.9, 5, -9), 1
    return (cells,)


@pytest.mark.parametrize("seed", range(8))
def test_no_part_of_a_picture_falls_between_tiles(seed):
    height, width = np.random.default_rng(seed).integers(300, 2400, 2)
    pixels = np.zeros((height, width, 3), np.uint8)
    spots = [(x, y) for x in range(0, width - 1, 48) for y in range(0, height - 1, 48)]
    for x, y in spots:
        pixels[y : y + 2, x : x + 2] = 255
    found = proposer.propose(spot_finder, pixels)
    assert sorted((round(each.x - 0.5), round(each.y - 0.5)) for each in found) == spots
