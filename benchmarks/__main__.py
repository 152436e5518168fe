import platform
import sys
from importlib import import_module

from facepca.notebook.record import versions

NAMES = ("matching", "loading", "reports", "memory", "sliders", "accuracy")

if __name__ == "__main__":
    if wrong := set(sys.argv[1:]) - set(NAMES):
        sys.exit(f"Unknown benchmark {', '.join(wrong)}. Available: {', '.join(NAMES)}.")
    print(platform.platform(), versions())
    for name in sys.argv[1:] or NAMES:
        module = import_module(f"benchmarks.{name}")
        print(f"\n== {name}: {module.__doc__}", flush=True)
        module.main()
