"""What the canvas draws over a picture. The colours are fixed, since photos do not follow the theme."""

from dataclasses import dataclass

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPainterPathStroker, QPen, QPolygonF

from guise import Face, Region
from guise.core.domain.arrays import Array
from guise.gui.state.regions import GRIPS, Grip
from guise.gui.theme import colour

_INK = QColor("#14161c")
_SHADE = QColor(12, 14, 20, 175)
GRIP = 4  # pixels from a grip's middle to its edge
_TAGGED_WIDTH = 44  # pixels on screen; tags on narrower faces would bury a crowd


@dataclass(frozen=True)
class Mark:
    """A face's outline, with a tag in one of the theme's tones."""

    face: Face
    tag: str
    tone: str
    selected: bool


def draw_outline(painter: QPainter, mark: Mark, rect: QRectF) -> None:
    tone = colour(mark.tone, dark=True)
    rect = rect.adjusted(-2, -2, 2, 2)
    width = 2.2 if mark.selected else 1.2
    style = Qt.PenStyle.DashLine if mark.tone in ("warning", "muted") else Qt.PenStyle.SolidLine
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(QColor(0, 0, 0, 80), width + 1.6), QPen(tone, width, style)):
        painter.setPen(pen)
        painter.drawRoundedRect(rect, 4, 4)


def draw_tag(painter: QPainter, mark: Mark, rect: QRectF, pane: QRectF) -> None:
    if rect.intersects(pane) and (mark.selected or (mark.tone != "good" and rect.width() >= _TAGGED_WIDTH)):
        tag = _label_rect(painter, mark.tag)
        tag.moveCenter(QPointF(rect.center().x(), rect.bottom() + 6 + tag.height() / 2))
        tag.moveLeft(min(max(tag.left(), pane.left()), pane.right() - tag.width()))
        tag.moveBottom(min(tag.bottom(), pane.bottom()))
        _draw_label(painter, tag, mark.tag, colour(mark.tone, dark=True), _INK)


def draw_landmarks(painter: QPainter, points: Array, origin: QPointF) -> None:
    """`points` (N, 2) are in widget pixels from `origin`."""
    painter.setPen(QPen(QColor("#7dffe3"), 1.8, c=Qt.PenCapStyle.RoundCap))
    painter.drawPoints(QPolygonF([origin + QPointF(x, y) for x, y in points.tolist()]))


def draw_caption(painter: QPainter, picture: QRectF, *, original: bool) -> None:
    text = "Before" if original else "After"
    rect = _label_rect(painter, text)
    rect.moveTopLeft(picture.topLeft() + QPointF(8, 8))
    if not original:
        rect.moveRight(picture.right() - 8)
    _draw_label(painter, rect, text, _SHADE, QColor("white"))


def draw_divider(painter: QPainter, x: float, picture: QRectF) -> None:
    y = picture.top() + 0.85 * picture.height()  # low, where it is seldom on a face
    painter.setPen(QPen(QColor("white"), 1.5))
    painter.drawLine(QLineF(x, picture.top(), x, picture.bottom()))
    painter.setBrush(QColor("white"))
    painter.drawEllipse(QPointF(x, y), 11, 11)
    painter.setPen(QPen(_INK, 1.5))
    for side in (-1, 1):
        arrow = [QPointF(x + 3 * side, y - 4), QPointF(x + 7 * side, y), QPointF(x + 3 * side, y + 4)]
        painter.drawPolyline(QPolygonF(arrow))


def outline_of(region: Region, rect: QRectF) -> QPainterPath:
    """A region's shape, if its box lay at `rect`."""
    path = QPainterPath()
    if region.shape != "brush":
        (path.addEllipse if region.shape == "ellipse" else path.addRect)(rect)
        return path
    points = [rect.topLeft() + QPointF(x * rect.width(), y * rect.height()) for x, y in region.stroke]
    path.addPolygon(QPolygonF([points[0] + QPointF(0.01, 0), *points]))  # a dot needs some length
    width = 2 * region.radius * min(rect.width(), rect.height())
    pen = QPen(_INK, width, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
    return QPainterPathStroker(pen).createStroke(path).simplified()


def grip_at(rect: QRectF, grip: Grip) -> QPointF:
    return rect.center() + QPointF(grip[0] * rect.width() / 2, grip[1] * rect.height() / 2)


def draw_region(painter: QPainter, region: Region, rect: QRectF, *, selected: bool) -> None:
    outline, width = outline_of(region, rect), 2.0 if selected else 1.2
    for pen in (QPen(QColor(0, 0, 0, 80), width + 1.6), QPen(colour("good", dark=True), width)):
        painter.strokePath(outline, pen)
    painter.setPen(QPen(_INK, 1))
    painter.setBrush(QColor("white"))
    for grip in GRIPS if selected else ():
        if all(grip) or min(rect.width(), rect.height()) > 8 * GRIP:
            at = grip_at(rect, grip)
            painter.drawRect(QRectF(at.x() - GRIP, at.y() - GRIP, 2 * GRIP, 2 * GRIP))


def draw_band(painter: QPainter, outline: QPainterPath) -> None:
    painter.setPen(QPen(QColor("white"), 1.5, Qt.PenStyle.DashLine))
    painter.setBrush(QColor(120, 130, 255, 70))
    painter.drawPath(outline)


def draw_message(painter: QPainter, rect: QRectF, text: str) -> None:
    painter.setPen(colour("muted"))
    painter.drawText(
        rect.adjusted(24, 0, -24, 0), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, text
    )


def _label_rect(painter: QPainter, text: str) -> QRectF:
    metrics = painter.fontMetrics()
    return QRectF(0, 0, metrics.horizontalAdvance(text) + 14, metrics.height() + 4)


def _draw_label(painter: QPainter, rect: QRectF, text: str, ground: QColor, ink: QColor) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(ground)
    painter.drawRoundedRect(rect, 5, 5)
    painter.setPen(ink)
    painter.drawText(rect, Qt.AlignmentFlag.AlignCenter, text)
