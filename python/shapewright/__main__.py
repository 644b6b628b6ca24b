"""The `shapewright` command: `verify` runs here, and all else in the native program that the package holds."""

import os
import sys

from . import _core


def main() -> int:
    if sys.argv[1:2] == ["verify"]:
        from ._verify_command import run

        return run(sys.argv[2:])
    os.execv(os.path.join(os.path.dirname(_core.__file__), "bin", "shapewright"), ["shapewright", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
