import pytest

from guise.core.tracking.changes import ChangeDetector
from guise.core.tracking.newcomers import TileSearch
from tests import clips


@pytest.mark.parametrize("corner", [(0, 0), (590, 280), (1160, 565), (330, 560)])
def test_a_face_that_appears_anywhere_is_sighted_at_once_and_in_its_place(portrait, corner):
    room, changes, tiles = clips.backdrop(size=(1280, 720)), ChangeDetector(), TileSearch(eager=False)
    head = clips.head(portrait)
    before, after = (
        tiles.search(each, changes.notice(each), []) for each in (room, clips.stage(room, (head, *corner)))
    )
    rows, columns = clips.features(*corner)
    assert before == [] and after
    assert all(rows.start < each.y < rows.stop and columns.start < each.x < columns.stop for each in after)
