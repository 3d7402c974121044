# /// script
# requires-python = "==3.11.*"
# dependencies = ["numpy", "scipy"]
# ///
"""2D WCSPH throughput of SPlisHSPlasH (C++, AVX, OpenMP) on its own dam break: the speed peer.

uv run --with pysplishsplash==3.0.0 wcsph.py [PARTICLES=20000]
"""

import ctypes
import json
import os
import sys
import tempfile
import time
from pathlib import Path

ctypes.CDLL("libGL.so.1", ctypes.RTLD_GLOBAL)  # the wheel's own copy crashes on import
import pysplishsplash as sph  # noqa: E402

wanted = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000
data = Path(sph.__file__).parents[3] / "bin" / "data"
scene = json.loads((data / "Scenes" / "DamBreakModel_2D.json").read_text())
shrink = (20_000 / wanted) ** 0.5
scene["Configuration"].update(
    simulationMethod=0,
    particleRadius=0.00525 * shrink,
    cflMethod=0,
    timeStepSize=1e-4 * shrink,
    pause=False,
    WCSPH={"stiffness": 50_000, "exponent": 7},
)
scene["Materials"][0]["vorticityMethod"] = 0
scene["RigidBodies"][0]["geometryFile"] = str(data / "models" / "UnitBox.obj")

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "scene.json"
    path.write_text(json.dumps(scene))
    base = sph.Exec.SimulatorBase()
    base.init(sceneFile=str(path), useGui=False, outputDir=folder, initialPause=False, stopAt=1e-4)
    base.initSimulation()
    base.runSimulation()
    simulation = sph.Simulation.getCurrent()
    count, solver = simulation.getFluidModel(0).numActiveParticles(), simulation.getTimeStep()
    steps, times = max(10, 5_000_000 // count), []
    for _ in range(4):
        start = time.perf_counter()
        for _ in range(steps):
            solver.step()
        times.append(time.perf_counter() - start)
print(f"particles {count} steps_per_second {count * steps / min(times):.0f}", flush=True)
os._exit(0)  # its teardown is not needed here
