"""The residual encoding of Zhang et al., "Deep TEN: Texture Encoding Network", CVPR 2017."""

import torch
from torch import Tensor, nn

from mmtex.ops.arguments import working_dtype


class Encoding(nn.Module):
    """[B, C, H, W] -> the sum of each codeword's softly assigned residuals, [B, K, C].

    It has the function and the keys of mmseg's layer. That one forms every residual, [B, N, K, C],
    and overflows in float16; this expands the square into two matrix products, in float32.

    Args:
        channels: C.
        codewords: K.
    """

    def __init__(self, channels: int, codewords: int) -> None:
        super().__init__()
        bound = (codewords * channels) ** -0.5
        self.codewords = nn.Parameter(torch.empty(codewords, channels).uniform_(-bound, bound))
        self.scale = nn.Parameter(torch.empty(codewords).uniform_(-1, 0))

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):
            dtype = working_dtype(x, self.codewords)
            pixels, words = x.flatten(2).mT.to(dtype), self.codewords.to(dtype)
            squares = pixels.square().sum(2, keepdim=True) + words.square().sum(1)
            shares = (self.scale * (squares - 2 * pixels @ words.T)).softmax(2)
            return (shares.mT @ pixels - shares.sum(1).unsqueeze(2) * words).to(self.scale.dtype)
