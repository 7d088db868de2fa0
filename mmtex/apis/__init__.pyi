from .configs import load_config as load_config
from .configs import shipped_configs as shipped_configs
from .crossvalidation import crossval as crossval
from .fetching import fetch as fetch
from .model_index import register_models as register_models
from .testing import test as test
from .training import train as train
