from .experiments import course as course
from .experiments import distances as distances
from .experiments import identification as identification
from .experiments import paired_differences as paired_differences
from .experiments import significance_of_split as significance_of_split
from .experiments import two_splits as two_splits
from .primer import compression as compression
