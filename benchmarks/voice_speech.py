"""Synthetic speech for benchmarks.voice: three of Piper's neural voices, and four of Flite's."""

import functools
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from scipy import signal
from scipy.io import wavfile

from guise.core.domain.arrays import Array

RATE = 16_000  # Hz; Whisper's, and Flite's
_PIPER = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
}
VOICES = (*_PIPER, "awb", "kal16", "rms", "slt")
# From the Harvard sentences (IEEE 297-1969), which are hard to guess from their context.
SENTENCES = {
    "tune": """The birch canoe slid on the smooth planks. Glue the sheet to the dark blue background.
        It's easy to tell the depth of a well. These days a chicken leg is a rare dish.
        Rice is often served in round bowls. The juice of lemons makes fine punch.
        The box was thrown beside the parked truck. The hogs were fed chopped corn and garbage.""",
    "train": """A large size in stockings is hard to sell. The boy was there when the sun rose.
        A rod is used to catch pink salmon. The source of the huge river is the clear spring.
        Kick the ball straight and follow through. Help the woman get back to her feet.
        A pot of tea helps to pass the evening. Smoky fires lack flame and heat.
        The soft cushion broke the man's fall. The salt breeze came across from the sea.
        The small pup gnawed a hole in the sock. The fish twisted and turned on the bent hook.
        Press the pants and sew a button on the vest. The swan dive was far short of perfect.
        The beauty of the view stunned the young boy. Her purse was full of useless trash.""",
    "test": """The colt reared and threw the tall rider. It snowed, rained, and hailed the same morning.
        Read verse out loud for pleasure. Hoist the load to your left shoulder.
        Take the winding path to reach the lake. Note closely the size of the gas tank.
        Wipe the grease off his dirty face. Mend the coat before you go out.
        The wrist was badly strained and hung limp. The stray cat gave birth to kittens.
        The young girl gave no clear response. The meal was cooked before the bell rang.
        What joy there is in living. A king ruled the state in the early days.
        The ship was torn apart on the sharp reef. Sickness kept him home the third week.
        The wide road shimmered in the hot sun. The lazy cow lay in the cool grass.
        Lift the square stone over the fence. The rope will bind the seven books at once.
        Hop over the fence and plunge in. The friendly gang left the drug store.
        Mesh wire keeps chicks inside. The frosty air passed through the coat.""",
}


@functools.cache
def _piper(voice: str) -> Any:
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    return PiperVoice.load(
        *(hf_hub_download("rhasspy/piper-voices", _PIPER[voice] + s) for s in ("", ".json"))
    )


def speak(voice: str, sentence: str, cache: Path) -> Array:
    """Samples at `RATE`, all equally loud."""
    path = cache / f"{voice} {sentence}.wav"
    if not path.exists() and voice in _PIPER:
        (chunk,) = _piper(voice).synthesize(sentence)
        wavfile.write(path, RATE, signal.resample_poly(chunk.audio_float_array, RATE, chunk.sample_rate))
    elif not path.exists():
        subprocess.run(["flite", "-voice", voice, "-t", sentence, "-o", path], check=True)
    wave = wavfile.read(path)[1].astype(np.float32)
    return wave * 0.07 / wave.std()
