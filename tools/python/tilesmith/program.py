"""The tilesmith program, which the package holds."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

PROGRAM = Path(__file__).parent / "bin" / "tilesmith"


def main() -> NoReturn:
    """The `tilesmith` command."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that
    os.execv(PROGRAM, ["tilesmith", *sys.argv[1:]])
