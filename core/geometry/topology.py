"""Which of the mesh's points outline each part of a face. Pairs give the picture's left first."""

import numpy as np


def _points(numbers: str) -> list[int]:
    return [int(number) for number in numbers.split()]


OVAL = _points(
    "10 338 297 332 284 251 389 356 454 323 361 288 397 365 379 378 400 377 "
    "152 148 176 149 150 136 172 58 132 93 234 127 162 21 54 103 67 109"
)
# Openings run from one corner along the lower edge, and back along the upper: point i faces point -i.
EYES = (
    _points("33 7 163 144 145 153 154 155 133 173 157 158 159 160 161 246"),
    _points("263 249 390 373 374 380 381 382 362 398 384 385 386 387 388 466"),
)
MOUTH = _points("78 95 88 178 87 14 317 402 318 324 308 415 310 311 312 13 82 81 80 191")
LIPS = _points("61 146 91 181 84 17 314 405 321 375 291 409 270 269 267 0 37 39 40 185")
BROWS = (_points("46 53 52 65 55 107 66 105 63 70"), _points("276 283 282 295 285 336 296 334 293 300"))
IRISES = (_points("468 469 470 471 472"), _points("473 474 475 476 477"))  # the centre, then the rim
NOSE = _points("168 197 5 1 2 97 326 98 327 64 294 129 358 49 279 198 420 115 344 188 412")
_SKIN = _points("151 9 69 299 50 280 117 346 230 450 206 426 212 432 187 411 200 211 431 223 443")

CONTROLS = np.array(
    OVAL[::2]
    + [point for opening in (*EYES, MOUTH) for point in opening[::2]]
    + [14, 13, 17, 0]
    + LIPS[::2]
    + [point for brow in BROWS for point in (brow[0], brow[2], brow[4], brow[5], brow[7], brow[9])]
    + NOSE
    + _SKIN
)
"""The points that splines pass through. The rest of the mesh adds time and no detail."""

RIGID = np.array(_points("10 151 9 168 197 5 2 33 133 263 362 127 356 234 454 50 280 69 299 117 346"))
"""Points that expressions hardly move, from which the pose is taken."""
