import shutil

from PIL import Image

from guise.core.media.capture.take import write_take
from guise.core.media.video.frame import VideoFormat
from tests import clips
from tests.containers import distance, pictures, read


def test_a_killed_gif_ends_in_drafts_for_the_frames_that_were_waiting(tmp_path):
    path, left, shown = tmp_path / "a.gif", tmp_path / "left.gif", pictures(40)
    frames, drafts = clips.frames(shown, rate=25), [255 - each for each in shown]
    with write_take(path, VideoFormat((96, 64), clips.Fraction(25), clips.TICK)) as take:
        for count, draft in enumerate(clips.frames(drafts, rate=25), 1):
            take.draft(draft)
            if count > 15:
                take.write(frames[count - 16])
            kept = read(shutil.copy(path, left))
            ends = [round(25 * (each.time + each.duration)) for each in kept]
            assert count - 6 <= ends[-1] <= count
            assert distance(kept[-1].pixels, drafts[ends[-1] - 1]) < 10
            final = [distance(each.pixels, shown[end - 1]) < 7 for each, end in zip(kept, ends, strict=True)]
            assert sum(final) >= count - 24
            with Image.open(left) as image:
                assert image.n_frames == len(kept)
        for frame in frames[25:]:
            take.write(frame)
    assert distance(clips.load(path)[0], shown) < 7
