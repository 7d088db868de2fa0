"""Writing a report: one page that needs no other file, and each figure as a file too."""

import base64
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from mmtex.analysis.figures import as_svg
from mmtex.atomic import replacing
from mmtex.errors import UserError

PAGE = "report.html"
Table = Sequence[Sequence[object]]  # Its first row is the header.
_SIGNATURE = '<meta name="generator" content="mmtex">'


class Section(NamedTuple):
    title: str
    text: str
    figure: Figure | None = None
    table: Table = ()


def earlier_figures(folder: Path) -> list[Path]:
    """The files of a report that is about to be replaced. Any other content is refused."""
    page = (folder / PAGE).read_text("utf-8", "replace") if (folder / PAGE).is_file() else ""
    if _SIGNATURE not in page and folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} holds something other than a report. Choose another --out.")
    return [folder / name for name in re.findall(r'data-file="([\w-]+\.svg)"', page)]


def write_report(folder: Path, title: str, summary: Section, sections: Iterable[Section]) -> Path:
    stale, parts, files = earlier_figures(folder), [], {}
    for number, section in enumerate(sections, 1):
        words = re.findall("[a-z]+", section.title.partition(":")[0].lower())
        part = {**section._asdict(), "name": (name := "-".join([f"{number:02}", *words]))}
        if section.figure is not None:
            files[folder / f"{name}.svg"] = svg = as_svg(section.figure)
            part["svg"] = base64.b64encode(svg).decode()
        parts.append(part)
    templates = Environment(loader=PackageLoader("mmtex", "analysis"), autoescape=True)
    page = templates.get_template(PAGE).render(title=title, summary=summary, sections=parts)
    for path, content in {folder / PAGE: page.encode(errors="replace"), **files}.items():
        with replacing(path) as partial:
            partial.write_bytes(content)
    for path in set(stale) - files.keys():
        path.unlink(missing_ok=True)
    return folder / PAGE
