"""The files that labelling tools write. Each module reads one format into a `Layout`."""

from mmtex.datasets.custom.annotations import coco, cvat, labelme, yolo

READERS = (labelme.read, coco.read, cvat.read, yolo.read)
