from .estimate import Period as Period
from .estimate import Savings as Savings
from .estimate import estimate_savings as estimate_savings
from .guideline import months_of as months_of
from .guideline import refitted_k as refitted_k
from .meter import Meter as Meter
