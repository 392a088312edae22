import cv2

from guise.core.detection import mesh


def test_points_are_read_as_protobuf_reads_them(portrait):
    found = mesh._network()(cv2.resize(portrait[40:200, 145:305], (192, 192)))
    assert mesh._points(found).tolist() == [[point.x, point.y, point.z] for point in found.landmark]
