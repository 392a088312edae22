import cv2

from guise.core.detection import mesh


def test_points_are_read_as_protobuf_reads_them(portrait):
    packet = mesh._graph()(cv2.resize(portrait[40:200, 145:305], (192, 192)))
    from mediapipe.python.packet_getter import get_proto

    found = get_proto(packet)
    assert mesh._points(packet).tolist() == [[point.x, point.y, point.z] for point in found.landmark]
