from .dsr_head import DSRHead as DSRHead
from .dsr_neck import DSRNeck as DSRNeck
from .dsr_plugin import DSR as DSR
