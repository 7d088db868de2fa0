from .boundary_iou import BoundaryIoU as BoundaryIoU
from .statistics import Difference as Difference
from .statistics import Spread as Spread
