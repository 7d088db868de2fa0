"""Checking the OpenMMLab installation, which mmtex uses but does not own."""

from contextlib import redirect_stdout
from importlib import import_module, metadata
from importlib.util import find_spec

from mmtex.errors import UserError

# Import name -> the maintained distribution, and the classic ones that own the same files.
_DISTRIBUTIONS = {
    "mmengine": ("onedl-mmengine", ("mmengine", "mmengine-lite")),
    "mmcv": ("onedl-mmcv", ("mmcv", "mmcv-lite", "mmcv-full")),
    "mmseg": ("onedl-mmsegmentation", ("mmsegmentation",)),
    "mmpretrain": ("onedl-mmpretrain", ("mmpretrain",)),
}
_TOOLBOXES = ("mmseg", "mmpretrain")


def require(*packages: str) -> None:
    """Import OpenMMLab packages, or give the command that mends the installation."""
    maintained = [new for new, _ in _DISTRIBUTIONS.values()]
    classic = [name for _, old in _DISTRIBUTIONS.values() for name in old if _installed(name)]
    present = " ".join(classic + [name for name in maintained if _installed(name)])
    install = f"pip install {' '.join(maintained)}"
    reinstall = f"pip uninstall -y {present} && {install}"

    for new, old in _DISTRIBUTIONS.values():
        if _installed(new) and (clash := [name for name in old if name in classic]):
            raise UserError(
                f"{new} and {clash[0]} are both installed, and have overwritten each other's "
                f"files. Keep one OpenMMLab stack:\n  {reinstall}"
            )
    if "mmseg" in packages and {"mmsegmentation", "mmcv-lite"} <= set(classic):
        raise UserError(
            f"mmsegmentation cannot run on mmcv-lite. Use the maintained stack:\n  {reinstall}"
        )
    for package in packages:
        if find_spec(package) is None:
            command = f"pip install {_DISTRIBUTIONS[package][1][0]}" if classic else install
            raise UserError(f"{package} is not installed. Install it with:\n  {command}")
        try:
            with redirect_stdout(None):  # The maintained ones print that they lack an add-on.
                import_module(f"{package}.datasets" if package in _TOOLBOXES else package)
        except AssertionError as error:  # A toolbox checks the versions beneath it.
            if "incompatible" not in str(error):
                raise
            raise UserError(
                f"{str(error).partition('Please')[0].strip()} {package} needs an older one. Use "
                f"the maintained stack:\n  {reinstall}\nor keep the classic one at the versions "
                'that fit together:\n  mim install "mmcv==2.1.0" "mmengine<1"'
            ) from error
        except ImportError as error:
            if "libGL" not in str(error):
                raise
            raise UserError(
                "OpenCV cannot load libGL, which this system lacks. Use the build that needs none:"
                "\n  pip uninstall -y opencv-python && "
                "pip install --force-reinstall --no-deps opencv-python-headless"
            ) from error


def _installed(distribution: str) -> bool:
    return any(True for _ in metadata.distributions(name=distribution))
