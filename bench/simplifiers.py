"""Times `simplify` beside onnxslim and onnxsim, from file to file.

usage: simplifiers.py BINARY MODEL...        needs onnx, onnxslim and onnxsim

shapewright is timed as a whole process, and each peer once inside this one, with its own check of the result off.
"""

from __future__ import annotations

import os
import sys
import tempfile
import time
from importlib import import_module

from cost import measure


def main(binary: str, models: list[str]) -> None:
    onnx, onnxslim, onnxsim = map(import_module, ("onnx", "onnxslim", "onnxsim"))
    peers = {"onnxslim": onnxslim.slim, "onnxsim": lambda model: onnxsim.simplify(model, check_n=0)[0]}
    with tempfile.TemporaryDirectory() as folder:
        for path in models:
            ours = measure([binary, "simplify", path, "-o", f"{folder}/ours.onnx"], 5).seconds
            print(f"{path}\n  shapewright {ours:7.3f} s", flush=True)
            for name, simplify in peers.items():
                start = time.perf_counter()
                onnx.save(simplify(onnx.load(path)), f"{folder}/peer.onnx")
                seconds = time.perf_counter() - start
                print(f"  {name:11} {seconds:7.3f} s {seconds / ours:6.0f}x", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(os.path.abspath(sys.argv[1]), sys.argv[2:])
