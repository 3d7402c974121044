"""Every benchmark, or the parts named. Run it alone: all of it takes about half an hour.

python3 tools/run.py -m benchmarks [PART ...]
"""

import importlib
import sys

PARTS = ("released", "targets", "threads", "quality", "features", "mesh", "blender", "files")

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"There is no benchmark called {unknown.pop()}. There are {', '.join(PARTS)}")
for part in sys.argv[1:] or PARTS:
    print(f"\n== {part}", flush=True)
    for line in importlib.import_module(f"benchmarks.{part}").everything():
        print(line, flush=True)
