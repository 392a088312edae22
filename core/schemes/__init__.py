"""Schemes that span faces or need a key: k-same, L-diversity, t-closeness, pseudonyms, sparing, recovery."""

COMPUTED = ("pseudonym", "k-same", "l-diverse")
"""Identity schemes that need a key or other faces."""
