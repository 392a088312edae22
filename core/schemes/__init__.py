"""Schemes that span faces or need a key: k-same, L-diversity, t-closeness, pseudonyms, sparing, recovery."""
