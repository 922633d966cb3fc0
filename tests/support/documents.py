"""Runs the examples of the docs as they are written."""

import re
import shlex
import subprocess
import sys

from tests.support.sandbox import VARCO, environment
from tests.support.shared import CHECKOUT


def examples(page, language, heading=None):
    text = (CHECKOUT / page).read_text("utf-8")
    if heading:
        text = text.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    found = re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
    assert found
    return "".join(found)


def shell(script, folder, **settings):
    """What it printed. It must succeed."""
    varco = f'varco() {{ {shlex.join(VARCO)} "$@"; }}\n'
    return _printed(["bash", "-ec", varco + script], folder, settings)


def python(program, folder, **settings):
    return _printed([sys.executable, "-c", program], folder, settings)


def _printed(command, folder, settings):
    env = environment(**settings) | {"no_proxy": "127.0.0.1"}
    options = {"cwd": folder, "env": env, "stdin": subprocess.DEVNULL, "text": True}
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
    assert done.returncode == 0, done.stdout
    return done.stdout
