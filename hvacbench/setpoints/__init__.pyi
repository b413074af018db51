from .advice import Setpoints as Setpoints
from .advice import advise_setpoints as advise_setpoints
from .conditions import Band as Band
