"""The numbers by which ITU-T H.273 names matrices, primaries and transfer curves."""

BT709, UNSPECIFIED = 1, 2  # as any of the three
YCGCO = 8  # as a matrix
BT2020 = 9  # as a matrix, and as primaries
PQ, HLG = HDR_CURVES = 16, 18
