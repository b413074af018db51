from .diagnosing import Diagnosis as Diagnosis
from .diagnosing import diagnose as diagnose
from .efficiency import Efficiency as Efficiency
