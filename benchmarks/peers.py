"""What people use for segmenting from a few masks today: a U-Net, and a forest as in ilastik."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier
from torch import Tensor

from benchmarks.surface_tasks import Pair
from mmtex.datasets.io.masks import IGNORE
from mmtex.datasets.transforms.balanced_crop import draw_pixel, span_around
from mmtex.devices import has_bfloat16
from mmtex.engine.acceleration import quicken_depthwise_gradients
from mmtex.inference.mode import inferring

Predictor = Callable[[np.ndarray], np.ndarray]
CROP, BATCH = 160, 6
MEAN, STD = np.float32([123.675, 116.28, 103.53]), np.float32([58.395, 57.12, 57.375])


def fit_unet(
    pairs: Sequence[Pair], classes: int, device: torch.device, steps: int = 300
) -> Predictor:
    """ConvNeXt-T's U-Net, fine-tuned whole, in mmtex's precision, layout and kernels."""
    import segmentation_models_pytorch as smp

    np.random.seed(0)
    torch.manual_seed(0)
    model = smp.Unet("tu-convnext_tiny.fb_in22k", encoder_weights=True, classes=classes)
    model.to(device, memory_format=torch.channels_last)
    quicken_depthwise_gradients(model)
    areas = np.array([np.bincount(x.mask.ravel(), minlength=256)[:classes] for x in pairs])
    weights = torch.tensor(areas.sum(0).clip(1) ** -0.25, dtype=torch.float32, device=device)
    dice = smp.losses.DiceLoss("multiclass", ignore_index=IGNORE)
    rest = [*model.decoder.parameters(), *model.segmentation_head.parameters()]
    groups = [{"params": model.encoder.parameters()}, {"params": rest}]
    optimiser = torch.optim.AdamW(groups, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, [2e-4, 3e-3], steps)
    for _ in range(steps):
        crops = zip(*(_crop(pairs, areas) for _ in range(BATCH)), strict=True)
        images, masks = (torch.from_numpy(np.stack(x)).to(device) for x in crops)
        with torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device)):
            logits = model(images.permute(0, 3, 1, 2)).float()
        loss = F.cross_entropy(logits, masks, weights, ignore_index=IGNORE) + dice(logits, masks)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()

    def predict(image: np.ndarray) -> np.ndarray:
        height, width = image.shape[:2]
        pixels: Tensor = torch.from_numpy((image - MEAN) / STD).permute(2, 0, 1)[None].to(device)
        with inferring(model.eval()):
            logits = model(F.pad(pixels, (0, -width % 32, 0, -height % 32)))
        return logits[0, :, :height, :width].argmax(0).cpu().numpy()

    return predict


def _crop(pairs: Sequence[Pair], areas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    label = np.random.choice(np.flatnonzero(areas.any(0)))
    image, mask = pairs[np.random.choice(np.flatnonzero(areas[:, label]))]
    box = tuple(map(span_around, draw_pixel(mask, label), (CROP, CROP), mask.shape))
    image = (image[box] - MEAN) / STD * np.random.uniform(0.7, 1.3) + np.random.uniform(-0.4, 0.4)
    padding = [(0, CROP - side) for side in image.shape[:2]]
    image = np.pad(image, [*padding, (0, 0)]).astype(np.float32)
    mask = np.pad(mask[box], padding, constant_values=IGNORE).astype(np.int64)
    axes = np.flatnonzero(np.random.randint(2, size=2))
    return np.flip(image, axes), np.flip(mask, axes)


def fit_forest(pairs: Sequence[Pair]) -> Predictor:
    """50 trees on 60,000 pixels' intensities, edges and textures, at scales from 1 to 16."""

    def features(image: np.ndarray) -> np.ndarray:
        found = multiscale_basic_features(image, sigma_min=1, sigma_max=16, channel_axis=-1)
        return found.reshape(-1, found.shape[2])

    rng, inputs, labels = np.random.default_rng(0), [], []
    for image, mask in pairs:
        chosen = rng.permutation(np.flatnonzero(mask != IGNORE))[: 60_000 // len(pairs)]
        inputs.append(features(image)[chosen])
        labels.append(mask.ravel()[chosen])
    forest = RandomForestClassifier(50, n_jobs=-1, random_state=0)
    forest.fit(np.concatenate(inputs), np.concatenate(labels))
    return lambda image: forest.predict(features(image)).reshape(image.shape[:2])
