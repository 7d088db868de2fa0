"""Reading lists as editors and spreadsheets save them."""

import csv
from pathlib import Path

from mmtex.errors import UserError

MAX_BYTES = 512 * 2**20  # COCO's own training annotations are 450 MB, and take 3 GB to parse.


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path} is over {MAX_BYTES >> 20} MB. Split it into smaller files.")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error
    if "\0" in text:
        raise UserError(f"{path} is not UTF-8 text. Save it with that encoding.")
    return text


def read_lines(path: Path) -> list[str]:
    """A file's lines, without the blank ones and the spaces around each."""
    return [line.strip() for line in read_text(path).splitlines() if line.strip()]


def read_rows(path: Path) -> list[list[str]]:
    """A table's rows that are not empty, split at the commonest of tab, semicolon and comma."""
    lines = read_lines(path)
    separator = max("\t;,", key=lambda mark: sum(mark in line for line in lines))
    # A quoted field may run over several lines.
    rows = csv.reader((f"{line} " for line in lines), delimiter=separator, skipinitialspace=True)
    stripped = ([field.strip() for field in row] for row in rows)
    try:
        return [row for row in stripped if any(row)]
    except csv.Error as error:
        raise UserError(f"{path} is not a table: {error}. Check its quotes.") from error


def portable_path(text: str) -> str:
    return text.replace("\\", "/")
