from .cases import thinned as thinned
from .outcome import against_package as against_package
from .outcome import finding as finding
from .outcome import learnt as learnt
from .outcome import open_set as open_set
from .outcome import score as score
from .scope import Snapshot as Snapshot
from .workbook import Workbook as Workbook
