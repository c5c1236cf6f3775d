"""What the checks in real systems share."""

import csv
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

TOLERANCE = 0.15


def output(*command: object, **options: Any) -> str:
    words = [str(word) for word in command]
    return str(subprocess.check_output(words, text=True, **options))


def pick(*flags: object) -> list[dict[str, Any]]:
    return list(json.loads(output("experiments", "pick", "--format", "json", *flags)))


def ensure_near(name: str, measured: float, predicted: float) -> None:
    print(f"{name}: {measured:.5f}, against {predicted:.5f} predicted", flush=True)
    if abs(measured / predicted - 1) > TOLERANCE:
        sys.exit(f"{name} is too far from its prediction")


def record(name: str, rows: list[dict[str, object]]) -> None:
    """Writes the rows to the folder that is the one argument, if there is one."""
    for folder in sys.argv[1:]:
        with Path(folder, name).open("w", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
