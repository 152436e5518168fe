from .catalog import RECOGNIZERS as RECOGNIZERS
from .catalog import make_recognizer as make_recognizer
from .recognizer import Recognizer as Recognizer
