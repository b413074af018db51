from .units import AMOUNT_UNITS as AMOUNT_UNITS
from .units import CURRENCIES as CURRENCIES
from .units import known_unit as known_unit
from .units import split_unit as split_unit
from .units import unit_in_name as unit_in_name
