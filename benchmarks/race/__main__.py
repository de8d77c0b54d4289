"""Race this product against its peers: same split, same budget, one at a time.

TABLES holds manifest.csv (name, task, target) and a NAME.csv.gz or NAME.csv for each row.
Results accumulate in WORK/results.jsonl, so a peer needs measuring only once per machine. Our
models and journals are kept in WORK/ENTRANT-SECONDS, for the other benchmarks.
"""

import argparse
import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil
from entrants import ENTRANTS, ENVIRONMENTS
from standings import print_standings
from tables import Table, tables_in


def interpreter(environment: str | None, work: Path) -> str:
    """The Python of an entrant's environment, which is built on first use."""
    if environment is None:
        return sys.executable
    home = work / "envs" / environment
    if not home.exists():
        subprocess.run(["uv", "venv", "-q", "--python", "3.11", home], check=True)
    subprocess.run(
        ["uv", "pip", "install", "-q", "-p", home, *ENVIRONMENTS[environment]], check=True
    )
    return str(shutil.which("python", path=home / ("Scripts" if os.name == "nt" else "bin")))


def run_and_watch(command: list[str], folder: Path, limit_seconds: float) -> float:
    """Run a command to its end or the limit; return the peak resident MB of its process tree."""
    variables = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    with (folder / "log.txt").open("w") as log:
        process = psutil.Popen(command, stdout=log, stderr=log, env=variables, cwd=folder)
    peak, deadline = 0, time.monotonic() + limit_seconds
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            tree = [*process.children(recursive=True), process]
            peak = max(peak, sum(member.memory_info().rss for member in tree))
            if time.monotonic() > deadline:
                for member in tree:
                    member.kill()
        time.sleep(0.25)
    return peak / 1e6


def run_heat(python: str, entrant: str, table: Table, seconds: float, kept: Path) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part, rows in zip(("train.csv", "test.csv"), table.split(), strict=True):
            rows.to_csv(folder / part, index=False)
        heat = str(Path(__file__).resolve().with_name("heat.py"))
        command = [python, heat, entrant, name, table.target, table.task, str(seconds)]
        peak_mb = run_and_watch(command, folder, limit_seconds=4 * seconds + 120)
        if not (folder / "result.json").exists():
            return {"failure": (folder / "log.txt").read_text()[-500:] or "timed out"}
        for path in (folder / "model.automl", folder / "model.journal"):
            if path.exists():
                kept.mkdir(exist_ok=True)
                shutil.move(path, kept / f"{table.name}{path.suffix}")
        return json.loads((folder / "result.json").read_text()) | {"peak_mb": peak_mb}


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/race", description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--entrants", nargs="*", choices=ENTRANTS, default=list(ENTRANTS))
    parser.add_argument("--only", nargs="+", metavar="TABLE")
    parser.add_argument("--time", type=float, default=60)
    parser.add_argument("--work", type=Path, default=Path(".race"))
    arguments = parser.parse_args()

    work = arguments.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    for entrant in arguments.entrants:
        python = interpreter(ENTRANTS[entrant].environment, work)
        for table in tables_in(arguments.tables, arguments.only):
            result = {"table": table.name, "entrant": entrant, "seconds": arguments.time}
            kept = work / f"{entrant}-{arguments.time:g}"
            result |= run_heat(python, entrant, table, arguments.time, kept)
            print(json.dumps(result), file=sys.stderr, flush=True)
            with (work / "results.jsonl").open("a") as file:
                print(json.dumps(result), file=file)
    print_standings(work)


if __name__ == "__main__":
    main()
