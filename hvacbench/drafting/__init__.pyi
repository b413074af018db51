from .config_file import Draft as Draft
from .config_file import init as init
