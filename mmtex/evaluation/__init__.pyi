from .statistics import Difference as Difference
from .statistics import Spread as Spread
