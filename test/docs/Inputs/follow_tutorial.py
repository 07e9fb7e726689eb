"""Follows a tutorial in the working directory.

    follow_tutorial.py PAGE DEVICE

A listing is saved under the name in its first line, and Python is run. Each
command of a console block must print the lines after it, in which `...` stands
for any text, and must fail only if they show an error. `tilejit run` gets
DEVICE unless it names its own.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from blocks import read_blocks

page, device = sys.argv[1:]
root = Path(page).resolve().parent.parent
build = Path(shutil.which("tilejit")).parent.parent
environment = {**os.environ, "ROOT": str(root), "BUILD": str(build)}
exports = []


def run_command(command, expected):
    if command.startswith("export "):
        exports.append(command)
        return
    if command.startswith("tilejit run ") and "--device" not in command:
        command += f" --device {device}"
    result = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", "\n".join([*exports, command])],
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    pattern = ".*".join(map(re.escape, expected.split("...")))
    status = 1 if expected.startswith("tilejit: error:") else 0
    if result.returncode != status or not re.fullmatch(pattern, result.stdout, re.S):
        sys.exit(
            f"$ {command}\nexpected status {status} and\n{expected}"
            f"but found status {result.returncode} and\n{result.stdout}"
        )


for line, language, text in read_blocks(page):
    print(f"{page}:{line}", flush=True)
    if language == "python":
        subprocess.run([sys.executable, "-c", text], check=True)
    elif language == "console":
        for step in re.split(r"^\$ ", text, flags=re.M)[1:]:
            run_command(*step.split("\n", 1))
    else:
        Path(re.match(r"// (\w+\.\w+)\n", text)[1]).write_text(text)
