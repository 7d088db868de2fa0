from .configs import load_config as load_config
from .configs import shipped_configs as shipped_configs
from .testing import test as test
from .training import train as train
