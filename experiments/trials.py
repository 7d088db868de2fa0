"""Each pooling's trials, in the order in which they were run."""

from dataclasses import replace
from typing import Any

from experiments.classifiers import Recipe

AVERAGE, CLASS, DSR = ({"type": f"mmtex.{x}Pooling"} for x in ("Average", "CLASS", "DSR"))
OPEN_DSR = {"type": "OpenDSRPooling"}
PAPER = Recipe()
# Plain pooling's best, which the modules' trials start from.
TUNED = Recipe(rate=3e-4, head_rate=30, fixed_norms=True)


def beside(*poolings: dict[str, Any]) -> dict[str, Any]:
    return {"type": "mmtex.ConcatPooling", "poolings": list(poolings)}


def standardised(pooling: dict[str, Any], spread: float = 1) -> dict[str, Any]:
    return {"type": "Standardised", "pooling": pooling, "spread": spread}


def standardised_class(spread: float = 1, **options: Any) -> dict[str, Any]:
    return beside(AVERAGE, standardised({**CLASS, "average": False, **options}, spread))


def tuned(neck: dict[str, Any], **changes: Any) -> Recipe:
    return replace(TUNED, neck=neck, **changes)


def standardised_dsr(**options: Any) -> dict[str, Any]:
    return beside(AVERAGE, standardised({**OPEN_DSR, "spatial_order": False, **options}, 0.3))


WIDE = {"channels": 64, "maps": 16}
NO_POOL = {"feature_pool": False}
TRIALS = {
    "gap": {
        "the paper's recipe": PAPER,
        "head x 10": Recipe(head_rate=10),
        "rate 4e-3": Recipe(rate=4e-3),
        "AdamW 1e-4, head x 10": Recipe("AdamW", 1e-4, 10),
        "AdamW 2e-5, head x 100, fixed norms": Recipe("AdamW", 2e-5, 100, fixed_norms=True),
        "rate 4e-3, smoothing": Recipe(rate=4e-3, smoothing=0.1),
        "rate 3e-4, head x 30, fixed norms": TUNED,
        "AdamW 3e-4, head x 3, smoothing": Recipe("AdamW", 3e-4, 3, smoothing=0.1),
        "head x 10, fixed norms": Recipe(head_rate=10, fixed_norms=True),
        "rate 1e-4, head x 100, fixed norms, smoothing": replace(
            TUNED, rate=1e-4, head_rate=100, smoothing=0.1
        ),
    },
    "class": {
        "the paper's recipe": Recipe(neck=CLASS),
        "plain pooling's best recipe": tuned(CLASS),
        "standardised": tuned(standardised_class()),
        "standardised to 0.5, L 8": tuned(standardised_class(0.5, maps=8)),
        "Z 32, L 16, neck x 300": tuned({**CLASS, "maps": 16, "channels": 32}, neck_rate=300),
        "standardised, integer count": tuned(standardised_class(integer=True)),
        "standardised to 0.5, 3 taps, L 4": tuned(standardised_class(0.5, taps=3, maps=4)),
        "standardised to 0.5, 2 taps, Z 64, L 16, neck x 100": tuned(
            standardised_class(0.5, taps=2, **WIDE), neck_rate=100
        ),
        "standardised to 0.25, 2 taps, Z 64, L 16, neck x 300": tuned(
            standardised_class(0.25, taps=2, **WIDE), neck_rate=300
        ),
        "standardised to 0.5, 3 taps, Z 64, L 16, neck x 10": tuned(
            standardised_class(0.5, taps=3, **WIDE), neck_rate=10
        ),
    },
    "dsr": {
        "the paper's recipe": Recipe(neck=DSR),
        "plain pooling's best recipe": tuned(DSR),
        "open": tuned(OPEN_DSR),
        "neck x 300": tuned(DSR, neck_rate=300),
        "open, no pool, sharpness 49": tuned({**OPEN_DSR, "sharpness": 49, **NO_POOL}),
        "no pool, neck x 1000, head x 15": tuned({**DSR, **NO_POOL}, neck_rate=1000, head_rate=15),
        "3 taps, neck x 3": tuned({**DSR, "taps": 3}, neck_rate=3),
        "open, standardised to 0.3, sharpness 49": tuned(standardised_dsr(sharpness=49)),
        "no pool, width 256, sharpness 49, neck x 300, head x 15": tuned(
            {**DSR, **NO_POOL, "channels": 256, "sharpness": 49}, neck_rate=300, head_rate=15
        ),
        "open, standardised to 0.3, no pool, window 3, neck x 3": tuned(
            standardised_dsr(**NO_POOL, kernel_size=3), neck_rate=3
        ),
    },
}

# The best trial of each. The combination had none of its own: its neck's rate lies between theirs.
CHOSEN = {
    "gap": TUNED,
    "class": TRIALS["class"]["standardised to 0.5, 3 taps, Z 64, L 16, neck x 10"],
    "dsr": TRIALS["dsr"]["open, standardised to 0.3, no pool, window 3, neck x 3"],
}
CHOSEN["both"] = tuned(
    beside(*CHOSEN["class"].neck["poolings"], CHOSEN["dsr"].neck["poolings"][1]), neck_rate=5
)
