from .drift import Drift as Drift
from .fitting import fit as fit
from .predicting import Prediction as Prediction
from .predicting import Tally as Tally
from .predicting import predict as predict
from .updating import Update as Update
from .updating import update as update
