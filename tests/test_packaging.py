import os
import shutil
import zipfile
from email import message_from_bytes

import pytest
from toy_runs import CHECKOUT, run

from mmtex.apis import shipped_configs

pytestmark = pytest.mark.slow


def test_a_wheel_and_a_git_url_both_install_a_working_command(tmp_path, real_data):
    source = tmp_path / "source"
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=CHECKOUT).stdout.split():
        if (CHECKOUT / name).exists():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, source / name)
    for command in ("init", "add -A", "-c user.name=t -c user.email=t@example.org commit -m t"):
        run("git", *command.split(), cwd=source)

    run("-m", "build", "--outdir", "dist", source)  # The wheel is built from the source archive.
    (wheel,) = tmp_path.glob("dist/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith("/METADATA"))
        needs = message_from_bytes(archive.read(name)).get_all("Requires-Dist")
        assert {name.split("/")[0].split("-")[0] for name in archive.namelist()} == {"mmtex"}
    assert not [need for need in needs if need.startswith(("mm", "onedl")) and "extra" not in need]

    for site, origin in {"from_wheel": wheel, "from_git": f"git+{source.as_uri()}"}.items():
        run("-m", "pip", "install", "--no-deps", "--target", site, origin)
    listed = [
        {path.relative_to(site) for path in site.glob("mmtex/**/*") if path.suffix != ".pyc"}
        for site in tmp_path.glob("from_*")
    ]
    assert listed[0] == listed[1]
    assert {"model-index", "metafile", *shipped_configs()} <= {path.stem for path in listed[0]}

    small = ["model.data_preprocessor.size=(64,64)"]
    small += ["train_dataloader.dataset.pipeline.3.crop_size=(64,64)"]
    env = {**os.environ, "PYTHONPATH": str(tmp_path / "from_git")}
    command = tmp_path / "from_git/bin/mmtex"
    assert "from_git/mmtex/.mim" in run(command, "configs", "pspnet_r50_ade20k", env=env).stdout
    options = "--iters", 1, "--batch-size", 2, "--no-validate", "--cfg-options", *small
    root = real_data / "ADEChallengeData2016"
    run(command, "train", "pspnet_r50_dsr_ade20k", "--data-root", root, *options, env=env)
    assert (tmp_path / "work_dirs/pspnet_r50_dsr_ade20k/iter_1.pth").exists()
