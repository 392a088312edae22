"""The preview's sound."""

import contextlib
import threading
from collections.abc import Callable, Iterator

from guise import GuiseError
from guise.core.media.audio.listening import hear
from guise.core.media.audio.writer import SAMPLE_RATE
from guise.core.media.video.export import VideoExport
from guise.core.media.video.reader import VideoReader


@contextlib.contextmanager
def sounding(
    reader: VideoReader, since: float, export: VideoExport, failed: Callable[[str], object]
) -> Iterator[None]:
    """Play from `since` on the frames' clock, as it would be exported. The block begins with the sound."""
    begun, over = threading.Event(), threading.Event()

    def play() -> None:
        try:
            import sounddevice  # raises OSError without PortAudio

            with (
                contextlib.closing(hear(reader, since, export)) as blocks,
                contextlib.closing(
                    sounddevice.OutputStream(SAMPLE_RATE, channels=2, dtype="float32")
                ) as stream,
            ):
                for block in blocks:
                    if not begun.is_set():
                        stream.start()
                        begun.set()
                    if over.is_set():
                        return
                    stream.write(block.astype("float32", order="C"))
        except GuiseError as error:
            failed(str(error))
        except Exception:  # PortAudio's own error cannot be named before it has loaded
            failed("The preview is silent: no loudspeaker was found.")
        finally:
            begun.set()

    thread = threading.Thread(target=play, daemon=True)
    if reader.has_sound and export.sound != "mute":
        thread.start()
        begun.wait()
    try:
        yield
    finally:
        over.set()
        if thread.is_alive():
            thread.join()
