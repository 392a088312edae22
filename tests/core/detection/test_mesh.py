from dataclasses import replace
from unittest import mock

import cv2
import numpy as np
import pytest

from guise.core.detection import mesh


def test_points_are_read_as_protobuf_reads_them(portrait):
    packet = mesh._graph()(cv2.resize(portrait[40:200, 145:305], (192, 192)))
    from mediapipe.python.packet_getter import get_proto

    found = get_proto(packet)
    assert mesh._points(packet).tolist() == [[point.x, point.y, point.z] for point in found.landmark]


@pytest.mark.parametrize(("aside", "passes"), [(0, 1), (0.15, 2)])
def test_only_a_badly_aimed_mesh_is_fitted_again(portrait, aside, passes):
    right = mesh.fit_mesh(portrait, mesh.Region(224, 122, 156), passes=3)
    region = mesh.Region.around(right)
    with mock.patch.object(mesh, "_points", wraps=mesh._points) as read:
        found = mesh.find_mesh(portrait, replace(region, x=region.x + aside * region.side))
    assert read.call_count == passes
    assert np.abs(found - right)[:, :2].mean() < 0.005 * region.side
