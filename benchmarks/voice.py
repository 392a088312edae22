"""What the disguise of a voice costs in words, and how well it hides the speaker, beside a plain shift.

python -m benchmarks.voice [--sentences tune] [--noise DB] [--cache DIR]

Needs the `benchmarks` extra, and the program `flite`.
"""

import argparse
import contextlib
import hashlib
import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from scipy import fft, signal
from sklearn.mixture import GaussianMixture

from benchmarks.tables import markdown, rate
from benchmarks.voice_speech import RATE, SENTENCES, VOICES, speak
from guise.core.domain.arrays import Array
from guise.core.sound.disguise import Disguise

_Method = Callable[[Array, np.random.Generator], Array]
_TOGETHER = 8  # sentences in a clip, which has one secret, and fits Whisper's 30 seconds
_PAUSE = RATE // 4  # samples
_SHIFTS = (3, 6)  # semitones, up or down
_SHIFTS_BACK = np.arange(-7, 7.5, 0.5)  # semitones that an attacker tries
_RETRAINING = 4  # secrets with which the attacker disguises each of his own clips
_MIXTURE = 32  # Gaussians for each speaker
_BANDS, _CEPSTRA, _BAND = 32, 20, (100, 5300)  # the band, in Hz, is what every shift leaves


def _shifted(wave: Array, random: np.random.Generator) -> Array:
    """Played faster or slower, and then brought back to its length."""
    ratio = 2 ** (random.choice([-1, 1]) * random.uniform(*_SHIFTS) / 12)
    graph, parts = av.filter.Graph(), []
    source = graph.add_abuffer(sample_rate=RATE, format="flt", layout="mono")
    graph.link_nodes(source, graph.add("atempo", str(1 / ratio)), graph.add("abuffersink")).configure()
    played = signal.resample_poly(wave, 200, round(200 * ratio)).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(played[None], "flt", "mono")
    frame.sample_rate = RATE
    graph.push(frame)
    graph.push(None)
    with contextlib.suppress(av.EOFError):
        while True:
            parts.append(graph.pull().to_ndarray()[0])
    return np.concatenate(parts)


def _disguised(wave: Array, random: np.random.Generator) -> Array:
    disguise = Disguise(int(random.integers(1 << 62)), RATE, 1)
    return np.concatenate([disguise.push(wave[:, None]), disguise.finish()])[:, 0]


METHODS: dict[str, _Method] = {"original": lambda wave, _: wave, "plain shift": _shifted, "Guise": _disguised}


@dataclass(frozen=True)
class Clip:
    """`ends` are the samples at which its sentences do."""

    speaker: int
    text: str
    wave: Array
    ends: Array


def _clips(part: str, method: _Method, args: argparse.Namespace, seed: int = 0) -> Iterator[Clip]:
    sentences = re.split(r"(?<=\.)\s+", SENTENCES[part])
    random = np.random.default_rng([seed, list(SENTENCES).index(part)])
    for speaker, voice in enumerate(VOICES):
        for first in range(0, len(sentences), _TOGETHER):
            said = sentences[first : first + _TOGETHER]
            waves = [np.pad(speak(voice, each, args.cache), (0, _PAUSE)) for each in said]
            wave = np.concatenate(waves)
            # Without a floor, the silence of each program would name it.
            hiss = signal.lfilter([1], [1, -0.9], np.random.default_rng(first).standard_normal(len(wave)))
            wave = (wave + hiss / hiss.std() * wave.std() * 10 ** (-args.noise / 20)).astype(np.float32)
            yield Clip(speaker, " ".join(said), method(wave, random), np.cumsum([*map(len, waves)]))


class Listener:
    def __init__(self, cache: Path) -> None:
        from transformers import WhisperForConditionalGeneration, WhisperProcessor

        self._cache, name = cache, "openai/whisper-base"
        self._processor = WhisperProcessor.from_pretrained(name)
        self._model = WhisperForConditionalGeneration.from_pretrained(name)

    def _hear(self, wave: Array) -> str:
        path = self._cache / f"{hashlib.sha256(wave.tobytes()).hexdigest()}.txt"
        if not path.exists():
            heard = self._processor(wave, sampling_rate=RATE, return_tensors="pt").input_features
            words = self._model.generate(heard, language="en", task="transcribe", max_length=128)
            path.write_text(self._processor.batch_decode(words, skip_special_tokens=True)[0], "utf-8")
        return path.read_text("utf-8")

    def word_error(self, clips: list[Clip]) -> float:
        import jiwer

        plain = self._processor.tokenizer.normalize
        return jiwer.wer(
            [plain(each.text) for each in clips], [plain(self._hear(each.wave)) for each in clips]
        )


def _features(wave: Array, semitones: float = 0) -> Array:
    """Mel cepstra and their changes in the louder frames, as they would be after a shift."""
    hertz, _, power = signal.spectrogram(wave, RATE, "hann", 400, 240, 512)
    low, high = np.log1p(np.array(_BAND) / 700)
    edges = 700 * np.expm1(np.linspace(low, high, _BANDS + 2)) * 2 ** (-semitones / 12)
    bank = np.array([np.interp(hertz, edges[n : n + 3], (0, 1, 0)) for n in range(_BANDS)])
    cepstra = fft.dct(np.log(bank @ power + 1e-14), axis=0, norm="ortho")[1:_CEPSTRA].T
    loud = power.sum(axis=0) > power.sum(axis=0).mean() / 10
    return np.hstack([cepstra, np.gradient(cepstra, axis=0)])[loud]


class Classifier:
    """A mixture of Gaussians for each speaker (Reynolds and Rose 1995)."""

    def __init__(self, clips: list[Clip]) -> None:
        self._models = [
            GaussianMixture(_MIXTURE, covariance_type="diag", max_iter=30, tol=0.02, random_state=0).fit(
                np.vstack([_features(clip.wave) for clip in clips if clip.speaker == speaker])
            )
            for speaker in range(len(VOICES))
        ]

    def names(self, clips: list[Clip], shifts: Array | tuple[float] = (0,)) -> Array:
        """For each sentence, whether the likeliest speaker, at the likeliest shift, is the true one."""
        right = []
        for clip in clips:
            for wave in np.split(clip.wave, clip.ends[:-1]):
                tried = [_features(wave, shift) for shift in shifts]
                scores = [
                    each.score_samples(np.vstack(tried)).reshape(len(tried), -1) for each in self._models
                ]
                right.append(np.mean(scores, axis=2).max(axis=1).argmax() == clip.speaker)
        return np.array(right)


def _measure(args: argparse.Namespace) -> None:
    listener, stock = Listener(args.cache), Classifier(list(_clips("train", METHODS["original"], args)))
    rows, by_voice = [], []
    for name in args.methods:
        clips = list(_clips(args.sentences, METHODS[name], args))
        row = [name, f"{listener.word_error(clips):.1%}", rate(stock.names(clips)), "", ""]
        if name != "original":
            own = [clip for seed in range(_RETRAINING) for clip in _clips("train", METHODS[name], args, seed)]
            row[3:] = rate(stock.names(clips, _SHIFTS_BACK)), rate(Classifier(own).names(clips))
        rows.append(row)
        errors = (listener.word_error([c for c in clips if c.speaker == n]) for n in range(len(VOICES)))
        by_voice.append([name, *(f"{each:.1%}" for each in errors)])
    print(
        markdown(("speech", "word error", "speaker named", "after shifting back", "after retraining"), rows)
    )
    print(markdown(("word error", *VOICES), by_voice))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", choices=("tune", "test"), default="test")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--noise", type=float, default=40, metavar="DB", help="of the speech above the hiss")
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keep the speech and what was heard here")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        args.cache = args.cache or Path(folder)
        args.cache.mkdir(parents=True, exist_ok=True)
        _measure(args)


if __name__ == "__main__":
    main()
