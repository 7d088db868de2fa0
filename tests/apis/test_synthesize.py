import numpy as np
import pytest
import torch
from PIL import Image
from skimage import data as photographs

from mmtex.analysis.synthesis import match_texture, texture_layers
from mmtex.apis import synthesize
from mmtex.cli.main import main
from mmtex.models import TimmBackbone


def test_vgg_is_read_after_the_first_convolution_of_four_blocks():
    backbone, image = TimmBackbone("vgg19", init_cfg=None), torch.randn(1, 3, 32, 32)
    layers = list(backbone.net.children())
    expected = [torch.nn.Sequential(*layers[:end])(image) for end in (2, 7, 12, 21)]
    torch.testing.assert_close(texture_layers(backbone)(image), expected)


def test_noise_takes_on_the_statistics_that_the_layers_see():
    def slopes(x):
        return [torch.cat([x.diff(dim=2)[..., 1:], x.diff(dim=3)[..., 1:, :]], 1)]

    stripes = (torch.arange(24) // 3 % 2 * 0.2 + 0.4).expand(1, 3, 24, 24)
    image, _ = match_texture(slopes, stripes, 200, seed=0)
    centre = slopes(stripes)[0].mean((2, 3), keepdim=True)
    found, wanted = ((slopes(x)[0] - centre).square().mean((2, 3)) for x in (image, stripes))
    torch.testing.assert_close(found, wanted, rtol=0, atol=wanted.max().item() / 100)


def test_a_trained_model_makes_another_image_for_each_seed(trained_classifier):
    stripes = np.tile(np.arange(48) // 3 % 2 * 120 + 60, (40, 1)).astype(np.uint8)
    Image.fromarray(stripes).save("stripes.png")
    model = trained_classifier.work_dir
    for seed in (0, 1):
        result = synthesize("stripes.png", f"{seed}.png", model=model, iters=150, seed=seed)
        assert result.error < result.first_error / 10
    first, second = (np.asarray(Image.open(f"{seed}.png").convert("L"), float) for seed in (0, 1))
    assert first.shape == stripes.shape and not np.array_equal(first, second)


@pytest.mark.parametrize(
    "words, message",
    [
        (["--out", "brick.png"], "is an input"),
        (["--out", "new.txt"], "must end like an image"),
        (["--out", "new.png", "--size", "8"], "--size at least 32"),
    ],
)
def test_a_mistake_is_refused_before_the_work(words, message, capsys):
    Image.fromarray(photographs.brick()).save("brick.png")
    assert main(["synthesize", "brick.png", *words]) == 1
    assert message in capsys.readouterr().err
