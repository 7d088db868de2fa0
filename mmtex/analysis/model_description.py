"""What a model is, in a sentence or two."""

from mmtex.checkpoints.provenance import TrainingSet
from mmtex.inference.stored_model import StoredModel
from mmtex.wording import counted, some_of


def describe_model(model: StoredModel) -> str:
    backbone = model.config.model.backbone
    parts = backbone.get("backbones", [backbone])
    names = [
        x.get("name") or f"{x.get('backbone_type', x.type)}{x.get('depth', '')}" for x in parts
    ]
    text = (
        f"It {'labels each pixel' if model.segments else 'labels each image'} with one of "
        f"{counted(len(model.classes), 'class')}: {some_of(model.classes, 12)}. "
        f"It is built on {' and '.join(names)}"
    )
    if not model.provenance.sets:
        return f"{text}."
    own = model.provenance.sets[-1]
    count = len(own.images) if isinstance(own, TrainingSet) else own.count
    return f"{text}, and was trained on {counted(count, 'image')}." if count else f"{text}."
