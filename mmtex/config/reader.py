"""Reading a config file whose ``_base_`` may name one that ships in a package.

mmengine's own search for ``mmseg::...`` fails on both stacks, and refuses ``mmtex::...``. Its
reader calls ``Config`` by name, so a subclass's search is used only by copies of those functions
that see the subclass under that name. mmengine itself is left as it is.
"""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from types import FunctionType
from typing import Any

from mmengine.config import Config

from mmtex.config.mistakes import require_no_outdated_keys
from mmtex.config.pure_python import as_plain_data, is_pure_python
from mmtex.errors import UserError


def shipped_folder(package: str = "mmtex") -> Path:
    """What holds an OpenMMLab package's ``configs/``: ``.mim`` in a wheel, or the checkout."""
    if (spec := find_spec(package)) is None or spec.origin is None:
        raise UserError(f"The config inherits from {package}::, but {package} is not installed.")
    code = Path(spec.origin).parent
    return code / ".mim" if (code / ".mim").is_dir() else code.parent


def find_base(base: str, child: str) -> tuple[str, str | None]:
    """The file that a ``_base_`` entry names, and the scope of the types in it."""
    package, is_shipped, name = base.rpartition("::")
    if not is_shipped:
        return str(Path(child).parent / base), None
    return str(shipped_folder(package) / "configs" / name), None if package == "mmtex" else package


def read_config_file(path: Path) -> Config:
    try:
        if is_pure_python(path):
            require_no_outdated_keys(path)
            return as_plain_data(Config.fromfile(str(path)))
        cfg = _Reader.fromfile(str(path), lazy_import=False)
    except (OSError, SyntaxError, NameError, KeyError, TypeError, AttributeError, ValueError) as e:
        raise UserError(f"{path} cannot be read as a config: {e}") from e
    object.__setattr__(cfg, "__class__", Config)
    return cfg


class _Reader(Config):
    _get_cfg_path = staticmethod(find_base)

    @staticmethod
    def _file2dict(filename: str, *args: Any, **options: Any) -> Any:
        """It is called for the config and for each of its bases."""
        if (path := Path(filename)).suffix == ".py" and path.is_file():
            require_no_outdated_keys(path)
        return _read_one_file(filename, *args, **options)


def _seeing_the_reader(function: Callable[..., Any]) -> Any:
    names = {**function.__globals__, "Config": _Reader}
    return staticmethod(FunctionType(function.__code__, names, None, function.__defaults__))


_Reader.fromfile = _seeing_the_reader(Config.fromfile)
_read_one_file = _seeing_the_reader(Config._file2dict).__func__
