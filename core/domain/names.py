"""People's names and ids, wherever a user types them."""

import unicodedata


def canonical_id(person: str) -> str:
    """One spelling for a person's id: letter case, spacing and how accents are encoded do not count."""
    return unicodedata.normalize("NFC", " ".join(person.casefold().split()))
