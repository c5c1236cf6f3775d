import os
import pathlib
import subprocess

import pytest

ROOT = pathlib.Path(__file__).parents[3]


@pytest.fixture
def command(tmp_path):
    """Runs the `bloomlab` command in a new folder, and gives its output."""
    program = os.environ.get("BLOOMLAB_COMMAND", ROOT / "target/debug/bloomlab")

    def run(line, text=""):
        words = [program, *line.split()]
        done = subprocess.run(
            words, input=text, cwd=tmp_path, capture_output=True, text=True, check=False
        )
        assert done.returncode < 2, done.stderr
        return done.stdout

    return run
