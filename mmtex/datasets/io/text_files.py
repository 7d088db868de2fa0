"""Reading lists as editors and spreadsheets save them."""

from pathlib import Path

from mmtex.errors import UserError


def read_lines(path: Path) -> list[str]:
    """A file's lines, without the blank ones and the spaces around each."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error
    if "\0" in text:
        raise UserError(f"{path} is not UTF-8 text. Save it with that encoding.")
    return [line.strip() for line in text.splitlines() if line.strip()]


def portable_path(text: str) -> str:
    return text.replace("\\", "/")
