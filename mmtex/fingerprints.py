"""Recognising an image under another name, and after a flip, a turn or a re-encoding.

A fingerprint is a digest of the pixels, then the signs of two 16 x 16 blocks of a thumbnail's
cosine transform. The coarse block holds the scene's layout, and the fine one its grain. A flip
negates every other coefficient and a quarter turn also transposes them, so one fingerprint gives
all eight poses. Unrelated images agree on about half of the signs, however alike their textures.
"""

import hashlib
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

DIGEST_BYTES, SIGN_BYTES = 8, 64
THUMBNAIL, BLOCK, FINE_START = 96, 16, 20
COARSE = BLOCK**2

# How much each sign counts, and the least share that must agree. JPEG blurs the fine signs most:
# at quality 60 a smooth texture keeps 0.91 or more. Unrelated photographs share under 0.70 of the
# coarse signs, and shots of a tile at other exposures about 0.85.
COPY = np.repeat([2, 1], COARSE), 0.91
SCENE = np.repeat([1], COARSE), 0.72

# Signs are compared only within the buckets of a few hash tables, so that the time is linear.
TABLES, USUAL_BUCKET, LARGEST_BUCKET = 20, 128, 512


def fingerprint(pixels: np.ndarray) -> bytes:
    """Of RGB pixels, uint8 [H, W, 3]. A blank image has no signs, and is a copy of nothing."""
    hasher = hashlib.sha256(repr(pixels.shape).encode())
    hasher.update(np.ascontiguousarray(pixels).data)
    digest = hasher.digest()[:DIGEST_BYTES]
    if not (pixels[-1] != pixels[0, 0]).any() and (pixels == pixels[0, 0]).all():
        return digest + bytes(SIGN_BYTES)
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    if min(grey.shape) > 16 * THUMBNAIL:  # So that a huge image is never held in floats.
        grey = cv2.resize(grey, (8 * THUMBNAIL,) * 2, interpolation=cv2.INTER_AREA)
    thumbnail = cv2.resize(grey.astype(np.float32), (THUMBNAIL,) * 2, interpolation=cv2.INTER_AREA)
    spectrum = cv2.dct(thumbnail)
    blocks = np.stack(
        [spectrum[at : at + BLOCK, at : at + BLOCK] for at in (0, FINE_START)]
    ).ravel()
    # A drawn pattern has many zero coefficients, which must not agree with another pattern's.
    arbitrary = np.unpackbits(np.frombuffer(from_digest(digest), np.uint8)[DIGEST_BYTES:])
    return digest + np.packbits(np.where(abs(blocks) < 0.01, arbitrary, blocks > 0)).tobytes()


def from_digest(digest: bytes) -> bytes:
    """The fingerprint of an image of which only the digest is known. It matches exact copies."""
    return digest[:DIGEST_BYTES] + hashlib.shake_128(digest[:DIGEST_BYTES]).digest(SIGN_BYTES)


def stacked(fingerprints: Sequence[bytes]) -> np.ndarray:
    """uint8, with a row for each."""
    return np.frombuffer(b"".join(fingerprints), np.uint8).reshape(-1, DIGEST_BYTES + SIGN_BYTES)


def digests_of(fingerprints: np.ndarray) -> list[bytes]:
    return [row.tobytes() for row in fingerprints[:, :DIGEST_BYTES]]


def find_copies(images: np.ndarray, originals: np.ndarray) -> np.ndarray:
    """For each row of ``images``, a row of ``originals`` of which it is a copy, or -1."""
    rows = {digest: row for row, digest in enumerate(digests_of(originals))}
    found = np.array([rows.get(digest, -1) for digest in digests_of(images)], int)
    found[_is_blank(images)] = -1
    for image, original in _agreeing_pairs(images, originals, *COPY):
        found[image] = np.where(found[image] < 0, original, found[image])
    return found


def find_scenes(images: np.ndarray, copies_only: bool = False) -> np.ndarray:
    """A number for each image, which its copies share, and shots of it at other exposures."""
    firsts: dict[bytes, int] = {}
    scenes = np.array([firsts.setdefault(x, row) for row, x in enumerate(digests_of(images))], int)
    scenes = np.where(_is_blank(images), np.arange(len(images)), scenes)
    for first, second in _agreeing_pairs(images, images, *(COPY if copies_only else SCENE)):
        scenes = joined(len(images), scenes[first], scenes[second])[scenes]
    return scenes


def joined(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A number for each of ``count`` items, which all share that some chain of pairs links."""
    links = coo_matrix((np.ones(len(first), bool), (first, second)), (count, count))
    return connected_components(links, directed=False)[1]


def _is_blank(fingerprints: np.ndarray) -> np.ndarray:
    return fingerprints[:, DIGEST_BYTES:].max(1) == 0


def _signs(fingerprints: np.ndarray) -> np.ndarray:
    return np.unpackbits(fingerprints[:, DIGEST_BYTES:], axis=1)


def _in_every_pose(signs: np.ndarray) -> np.ndarray:
    """[N, 512] -> [8 N, 512], each image's poses side by side."""
    blocks = signs.reshape(-1, 2, BLOCK, BLOCK)
    odd = np.arange(BLOCK, dtype=np.uint8) % 2
    flips = [rows[:, None] ^ columns for rows in (0 * odd, odd) for columns in (0 * odd, odd)]
    poses = [pose ^ flip for pose in (blocks, blocks.swapaxes(2, 3)) for flip in flips]
    return np.stack(poses, 1).reshape(-1, signs.shape[1])


def _agreeing_pairs(
    images: np.ndarray, others: np.ndarray, weights: np.ndarray, least: float
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """From each hash table, rows of the two whose weighted first signs agree in some pose."""
    image_rows, other_rows = np.flatnonzero(~_is_blank(images)), np.flatnonzero(~_is_blank(others))
    if not len(image_rows) or not len(other_rows):
        return
    posed = _in_every_pose(_signs(images[image_rows]))[:, : len(weights)]
    known = _signs(others[other_rows])[:, : len(weights)]
    key_bits = max(int(np.ceil(np.log2(len(known) / USUAL_BUCKET))), 0)
    shares = (weights / weights.sum()).astype(np.float32)
    rng = np.random.default_rng(0)
    for _ in range(TABLES if key_bits else 1):
        chosen = 1 + rng.permutation(COARSE - 1)[:key_bits]  # The first sign is the mean's.
        buckets = _buckets(known, chosen)
        pairs = [np.empty((2, 0), int)]
        for key, rows in _buckets(posed, chosen).items():
            columns = buckets.get(key, rows[:0])[:LARGEST_BUCKET]
            agreement = (posed[rows] - np.float32(0.5)) @ (
                (known[columns] - np.float32(0.5)) * shares
            ).T
            row, column = np.nonzero(agreement >= (least - 0.5) / 2)
            pairs.append(np.stack([image_rows[rows[row] // 8], other_rows[columns[column]]]))
        first, second = np.concatenate(pairs, 1)
        yield first, second


def _buckets(signs: np.ndarray, chosen: np.ndarray) -> dict[int, np.ndarray]:
    keys = signs[:, chosen] @ (1 << np.arange(len(chosen)))
    order = keys.argsort(kind="stable")
    found, starts = np.unique(keys[order], return_index=True)
    return dict(zip(found.tolist(), np.split(order, starts[1:]), strict=True))
