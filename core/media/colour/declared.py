"""The ways in which a photo names its colours, each turned into a profile."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from guise.core.domain.arrays import Array
from guise.core.media.colour import icc, spaces
from guise.core.media.colour.codes import HDR_CURVES
from guise.core.media.colour.hdr import tone_map

_D65, _C = spaces.D65, (0.310, 0.316)  # whites
_SRGB = spaces.CHROMATICITIES["sRGB"]
_SMPTE_C = (*_D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070)
# By their codes in ITU-T H.273. Viewers show a still with any other, BT.709's curve included, as sRGB.
_PRIMARIES = {
    4: (*_C, 0.670, 0.330, 0.210, 0.710, 0.140, 0.080),
    5: (*_D65, 0.640, 0.330, 0.290, 0.600, 0.150, 0.060),
    6: _SMPTE_C,
    7: _SMPTE_C,
    8: (*_C, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049),
    9: spaces.CHROMATICITIES["Rec. 2020"],
    11: (0.314, 0.351, *spaces.CHROMATICITIES["Display P3"][2:]),
    12: spaces.CHROMATICITIES["Display P3"],
    22: (*_D65, 0.630, 0.340, 0.295, 0.605, 0.155, 0.077),
}
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}
_BT1886 = 2.4  # the gamma of what `tone_map` gives
_LOG_DECADES = {9: 2.0, 10: 2.5}
_USUAL_GAMMA = 0.45455  # what most programs write into a PNG when they mean sRGB
_GAMMA_SLACK = 0.01
_UNCALIBRATED = 0xFFFF  # EXIF's colour space for anything but sRGB
_ADOBE_INDEX = "R03"  # in DCF's interoperability directory


def _curve(transfer: int) -> icc.Curve:
    signal = np.linspace(0, 1, 256)
    if transfer in HDR_CURVES:
        greys = np.rint(signal * 0xFFFF).astype(np.uint16)[None, :, None].repeat(3, axis=2)
        return tuple(((tone_map(greys, transfer)[0, :, 1] / 255) ** _BT1886).tolist())
    if transfer in _LOG_DECADES:
        return tuple((10 ** (_LOG_DECADES[transfer] * (signal - 1)) * (signal > 0)).tolist())
    return (_GAMMAS[transfer],) if transfer in _GAMMAS else spaces.SRGB_CURVE


def by_codes(primaries: int, transfer: int) -> bytes | None:
    """The profile for two codes of ITU-T H.273; None for sRGB. HDR is brought into the standard range."""
    points, curve = _PRIMARIES.get(primaries, _SRGB), _curve(transfer)
    plain = points == _SRGB and curve == spaces.SRGB_CURVE
    return None if plain else icc.profile("RGB", icc.colorants_of(points), curve)


def luminances(primaries: int) -> Array:
    """The shares of red, green and blue in white, for a code of ITU-T H.273."""
    return icc.to_xyz(_PRIMARIES.get(primaries, _SRGB))[1]


def by_png_chunks(info: Mapping[Any, Any]) -> bytes | None:
    """The profile for gAMA and cHRM as Pillow gives them. An sRGB chunk overrules them."""
    points, gamma, curve = info.get("chromaticity", _SRGB), info.get("gamma", 0), spaces.SRGB_CURVE
    if "srgb" in info or len(points) != len(_SRGB):
        return None
    if gamma > _GAMMA_SLACK and abs(gamma - _USUAL_GAMMA) > _GAMMA_SLACK:
        curve = (1 / gamma,)
    if min(points[1::2]) <= 0 or (np.allclose(points, _SRGB, atol=1e-3) and curve == spaces.SRGB_CURVE):
        return None
    try:
        return icc.profile("RGB", icc.colorants_of(points), curve)
    except np.linalg.LinAlgError:
        return None


def by_exif(exif: Image.Exif) -> bytes | None:
    """Cameras that are set to Adobe RGB say so in EXIF, and embed no profile."""
    details = exif.get_ifd(ExifTags.IFD.Exif)
    space = details.get(ExifTags.Base.ColorSpace)
    index = exif.get_ifd(ExifTags.IFD.Interop) if ExifTags.IFD.Interop in details else {}
    named = space == _UNCALIBRATED and index.get(ExifTags.Interop.InteropIndex) == _ADOBE_INDEX
    return spaces.ADOBE_RGB.profile() if named or space == 2 else None  # some makers write 2
