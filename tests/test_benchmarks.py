import pkgutil
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "benchmarks"


def test_every_benchmark_still_imports():
    names = [f"benchmarks.{module.name}" for module in pkgutil.iter_modules([FOLDER])]
    script = f"import {', '.join([*names, 'benchmarks.speed.__main__'])}"
    subprocess.run([sys.executable, "-c", script], cwd=FOLDER.parent, check=True)
