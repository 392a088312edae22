"""Which part of a picture a pane shows."""

from dataclasses import dataclass

from guise import Box

Point = tuple[float, float]

_MAX_ZOOM = 12.0  # pane pixels to a picture pixel
_MAX_FIT = 3.0  # a tiny picture is not blown up further unless asked
_FACE_CONTEXT = 2.4  # side of the view around a face, in sides of its box


@dataclass
class Viewport:
    """Maps between picture pixels and pane pixels. Without a chosen zoom the whole picture fits."""

    picture: Point = (1, 1)
    pane: Point = (1, 1)
    _zoom: float | None = None
    _centre: Point = (0, 0)

    @property
    def fitted(self) -> bool:
        return self._zoom is None

    @property
    def zoom(self) -> float:
        return max(self._zoom or 0, self._fit)

    @property
    def _fit(self) -> float:
        return min(self.pane[0] / self.picture[0], self.pane[1] / self.picture[1], _MAX_FIT)

    @property
    def origin(self) -> Point:
        """Where the picture's top left corner lies in the pane. Panning stops at the picture's edges."""

        def along(axis: int) -> float:
            spare = self.pane[axis] - self.picture[axis] * self.zoom
            wanted = self.pane[axis] / 2 - self._centre[axis] * self.zoom
            return spare / 2 if spare >= 0 else min(0.0, max(spare, wanted))

        return along(0), along(1)

    def to_pane(self, point: Point) -> Point:
        x, y = self.origin
        return x + point[0] * self.zoom, y + point[1] * self.zoom

    def to_picture(self, point: Point) -> Point:
        x, y = self.origin
        return (point[0] - x) / self.zoom, (point[1] - y) / self.zoom

    def fit(self) -> None:
        self._zoom = None

    def zoom_by(self, factor: float, anchor: Point | None = None) -> None:
        """Zoom so that what lies under `anchor` (pane pixels; by default the middle) stays there."""
        middle = self.pane[0] / 2, self.pane[1] / 2
        anchor = anchor or middle
        x, y = self.to_picture(anchor)
        zoom = min(self.zoom * factor, _MAX_ZOOM)
        self._zoom = zoom if zoom > self._fit * 1.001 else None
        self._centre = x + (middle[0] - anchor[0]) / zoom, y + (middle[1] - anchor[1]) / zoom

    def pan(self, dx: float, dy: float) -> None:
        self._centre = self.to_picture((self.pane[0] / 2 - dx, self.pane[1] / 2 - dy))

    def frame(self, box: Box) -> None:
        """Zoom to a face and its surroundings."""
        x, y, width, height = box
        self.zoom_by(min(self.pane) / (max(width, height) * _FACE_CONTEXT) / self.zoom)
        self._centre = x + width / 2, y + height / 2

    def reveal(self, box: Box) -> None:
        """Pan to a face if its middle is out of sight."""
        middle = box[0] + box[2] / 2, box[1] + box[3] / 2
        if not all(0 <= at <= side for at, side in zip(self.to_pane(middle), self.pane, strict=True)):
            self._centre = middle

    def box_between(self, start: Point, end: Point) -> Box:
        """The part of the picture between two pane points."""
        corners = self.to_picture(start), self.to_picture(end)
        left, right = sorted(min(max(x, 0), self.picture[0]) for x, _ in corners)
        top, bottom = sorted(min(max(y, 0), self.picture[1]) for _, y in corners)
        return left, top, right - left, bottom - top
