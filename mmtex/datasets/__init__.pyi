from .ade20k import ADE20K as ADE20K
from .mosaics import TextureMosaics as TextureMosaics
