from .adapters import as_recognizer as as_recognizer
from .catalog import RECOGNIZERS as RECOGNIZERS
from .catalog import make_recognizer as make_recognizer
from .features import Features as Features
from .lineup import Lineup as Lineup
from .lineup import line_up as line_up
from .recognizer import Recognizer as Recognizer
