"""Class names that people type once for each image or shape, and so spell in several ways."""

import unicodedata
from collections.abc import Iterable

from mmtex.errors import UserError


def class_name(typed: object) -> str:
    """Without what cannot be seen: outer spaces, and how an accent is composed."""
    if typed is None or not str(typed).strip():
        raise ValueError("a class has no name")
    return unicodedata.normalize("NFC", str(typed).strip())


def require_one_spelling(names: Iterable[str], source: object) -> None:
    spellings: dict[str, str] = {}
    for name in sorted(set(names)):
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if spellings.setdefault(key, name) != name:
            raise UserError(
                f"{source} has the classes {spellings[key]!r} and {name!r}. Spell them alike if "
                "they are one, or else tell them apart more clearly."
            )
