#!/usr/bin/env python3
"""Times packing and unpacking beside NumPy's pad, reshape and transpose, and checks that the bytes are the same.

usage: packing.py [PATH_OF_time_packing]        build that with `cmake --build build --target time_packing`
Both sides write into an array that is already allocated, and NumPy pads only where it must.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
import timeit
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import numpy as np

RUNS = 30


@dataclass(frozen=True)
class Case:
    layout: str
    origin: str
    dtype: str
    shape: tuple[int, ...]
    blocks: tuple[int, ...]  # For each axis; 1 leaves it whole.
    order: tuple[int, ...]  # Of the axes once each cut one has become two.

    @property
    def padded(self) -> list[int]:
        return [-(-size // block) * block for size, block in zip(self.shape, self.blocks, strict=True)]

    @property
    def digits(self) -> list[int]:
        cut = (
            [size // block, block] if block > 1 else [size]
            for size, block in zip(self.padded, self.blocks, strict=True)
        )
        return [digit for axis in cut for digit in axis]

    def pack(self, origin: np.ndarray, device: np.ndarray) -> None:
        if self.padded != list(self.shape):
            origin = np.pad(origin, [(0, full - size) for full, size in zip(self.padded, self.shape, strict=True)])
        np.copyto(device, origin.reshape(self.digits).transpose(self.order))

    def unpack(self, device: np.ndarray, origin: np.ndarray) -> None:
        moved = device.transpose(np.argsort(self.order))
        if self.padded == list(self.shape):
            np.copyto(origin.reshape(self.digits), moved)
        else:
            np.copyto(origin, moved.reshape(self.padded)[tuple(map(slice, self.shape))])


CASES = [
    Case("NHWC", "NCHW", "float32", (4, 64, 56, 56), (1, 1, 1, 1), (0, 2, 3, 1)),
    Case("NC1HWC0", "NCHW", "float16", (4, 3, 224, 224), (1, 16, 1, 1), (0, 1, 3, 4, 2)),
    Case("NC1HWC0", "NCHW", "float16", (4, 256, 56, 56), (1, 16, 1, 1), (0, 1, 3, 4, 2)),
    Case("NC1HWC0", "NCHW", "float32", (4, 72, 56, 56), (1, 16, 1, 1), (0, 1, 3, 4, 2)),
    Case("NC1HWC0", "NHWC", "uint8", (4, 56, 56, 72), (1, 1, 1, 32), (0, 3, 1, 2, 4)),
    Case("NC1HWC0_C04", "NCHW", "float16", (4, 3, 224, 224), (1, 4, 1, 1), (0, 1, 3, 4, 2)),
    Case("NDC1HWC0", "NCDHW", "float16", (1, 40, 16, 32, 32), (1, 16, 1, 1, 1), (0, 3, 1, 4, 5, 2)),
    Case("FRACTAL_Z", "NCHW", "float16", (512, 512, 3, 3), (16, 16, 1, 1), (2, 4, 5, 0, 1, 3)),
    Case("FRACTAL_Z", "HWCN", "int8", (3, 3, 250, 500), (1, 1, 32, 16), (2, 0, 1, 4, 5, 3)),
    Case("FRACTAL_Z_3D", "DHWCN", "float16", (3, 3, 3, 128, 128), (1, 1, 1, 16, 16), (0, 3, 1, 2, 5, 6, 4)),
    Case("FRACTAL_NZ", "ND", "float16", (768, 3072), (16, 16), (2, 0, 1, 3)),
    Case("FRACTAL_NZ", "ND", "float32", (12, 197, 197), (1, 16, 16), (0, 3, 1, 2, 4)),
    Case("FRACTAL_ZZ", "ND", "float16", (1000, 1000), (16, 16), (0, 2, 1, 3)),
]


def measure(case: Case, program: str, folder: Path) -> list[tuple[float, float]]:
    """Our seconds and NumPy's, to pack and to unpack."""
    origin = np.random.default_rng(0).integers(1, 100, case.shape).astype(case.dtype)
    device = np.empty([case.digits[axis] for axis in case.order], case.dtype)
    theirs = [
        min(timeit.repeat(lambda: case.pack(origin, device), number=1, repeat=RUNS)),
        min(timeit.repeat(lambda: case.unpack(device, origin), number=1, repeat=RUNS)),
    ]
    origin.tofile(folder / "origin")
    device.tofile(folder / "device")
    call = [program, case.layout, case.origin, case.dtype, folder / "origin", folder / "device", *case.shape]
    ours = subprocess.run(list(map(str, call)), stdout=subprocess.PIPE, check=True).stdout.split()
    return list(zip(map(float, ours), theirs, strict=True))


def main(program: str = "build/time_packing") -> None:
    print(f"{'':58}{'pack ms':>9}{'NumPy':>8}{'':8}{'unpack ms':>9}{'NumPy':>8}")
    speedups = []
    with tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            times = measure(case, program, Path(folder))
            speedups += [theirs / ours for ours, theirs in times]
            cells = (f"{ours * 1e3:9.2f}{theirs * 1e3:8.2f}{theirs / ours:7.1f}x" for ours, theirs in times)
            print(f"{f'{case.dtype}{list(case.shape)} {case.origin} to {case.layout}':58}{''.join(cells)}")
    print(f"geometric mean {geometric_mean(speedups):.1f}x, least {min(speedups):.1f}x")


if __name__ == "__main__":
    main(*sys.argv[1:])
