"""Builds a graph from a Python function, and compares what shapewright says of it with real runs.

Inputs are written `"n,3 i:n"`: one word per placeholder, with its sizes. They are float32 unless the
word starts with `i:` (int32 zeros) or `b:` (bool); `-` is a scalar. The placeholders are `x0`, `x1`, ...
"""

import itertools
import json
import math
import os
import random
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import tensorflow.compat.v1 as tf
from google.protobuf import text_format

BINARY = os.environ.get("SHAPEWRIGHT", Path(__file__).parents[2] / "build" / "shapewright")
DTYPES = {"": np.float32, "i": np.int32, "b": np.bool_}
FUNCTIONS = {"floor": math.floor, "ceil": math.ceil, "f32": lambda x: float(np.float32(x))}
MOST_POINTS = 50


def command(*arguments, status=0):
    done = subprocess.run([BINARY, *map(str, arguments)], capture_output=True, text=True, timeout=60)
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


def evaluate(expression, point):
    """None if the expression has a symbol that the point lacks."""
    try:
        return eval(str(expression), dict(FUNCTIONS), point)
    except NameError:
        return None


def load(path):
    if path.suffix == ".pbtxt":
        return text_format.Parse(path.read_text(), tf.GraphDef())
    return tf.GraphDef.FromString(path.read_bytes())


def open_session(graph_def):
    config = tf.ConfigProto(intra_op_parallelism_threads=1, inter_op_parallelism_threads=1)
    config.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(graph_def, name="")
    return tf.Session(graph=graph, config=config)


@contextmanager
def control_flow(version):
    tf.enable_control_flow_v2() if version == 2 else tf.disable_control_flow_v2()
    try:
        yield
    finally:
        tf.enable_control_flow_v2()


class Case:
    def __init__(self, folder, inputs, build, low=0, high=5, version=2):
        self.inputs = {}
        for index, word in enumerate(inputs.split()):
            kind, _, sizes = word.rpartition(":")
            self.inputs[f"x{index}"] = (DTYPES[kind], [] if sizes == "-" else sizes.split(","))
        self.symbols = sorted({s for _, sizes in self.inputs.values() for s in re.findall("[a-z]+", " ".join(sizes))})
        self.low, self.high = low, high

        with control_flow(version), tf.Graph().as_default() as graph:
            placeholders = [
                tf.placeholder(dtype, [int(s) if s.isdigit() else None for s in sizes], name)
                for name, (dtype, sizes) in self.inputs.items()
            ]
            results = tf.nest.flatten(build(*placeholders))
            self.outputs = [tf.identity(y, f"y{i}").name for i, y in enumerate(results)]
        self.graph_def = graph.as_graph_def()
        self.path = folder / "graph.pb"
        self.path.write_bytes(self.graph_def.SerializeToString())

    def options(self):
        shapes = [f"--input={name}:{','.join(sizes)}" for name, (_, sizes) in self.inputs.items()]
        ranges = [f"--dim={symbol}={self.low}..{self.high}" for symbol in self.symbols]
        return shapes + ranges + [f"--output={name}" for name in self.outputs]

    def report(self, name="infer", *more, status=0):
        return json.loads(command(name, self.path, *self.options(), *more, "--json", "-", status=status).stdout)

    def points(self):
        sizes = range(self.low, self.high + 1)
        points = [dict(zip(self.symbols, p, strict=True)) for p in itertools.product(sizes, repeat=len(self.symbols))]
        return random.Random(0).sample(points, min(len(points), MOST_POINTS))

    def feeds(self, point):
        generator = np.random.default_rng(list(point.values()))
        feeds = {}
        for name, (dtype, sizes) in self.inputs.items():
            data = generator.standard_normal([evaluate(size, point) for size in sizes])
            feeds[f"{name}:0"] = np.asarray(data if dtype == np.float32 else (data > 0) * (dtype == np.bool_), dtype)
        return feeds

    def runs(self):
        """Each point with its results, which are None where TensorFlow refuses the sizes."""
        with open_session(self.graph_def) as session:
            for point in self.points():
                try:
                    yield point, session.run(self.outputs, self.feeds(point))
                except tf.errors.OpError:
                    yield point, None

    def examine(self, exact=True, checked=True):
        """Every claim must hold. If `checked`, a requirement must explain each run that fails."""
        report = self.report()
        assert not [d for d in report["diagnostics"] if d["code"] == "no-rule"]
        assert not (checked and report.get("unchecked")), report["unchecked"]
        succeeded = 0
        for point, results in self.runs():
            broken = [r["condition"] for r in report["requirements"] if evaluate(r["condition"], point) is False]
            if results is None:
                assert broken or not checked, f"nothing rules out {point}"
                continue
            assert not broken, f"{broken} rules out {point}, which runs"
            for name, result in zip(self.outputs, results, strict=True):
                check_claim(report["tensors"][name], np.asarray(result), point, exact)
            succeeded += 1
        assert succeeded
        return report

    def rewrite(self, *more, name="simplified.pb"):
        """Simplifies the graph, checks that its results stay the same, and gives it."""
        path = self.path.with_name(name)
        command("simplify", self.path, *self.options(), *more, "-o", path)
        graph_def = load(path)
        with open_session(graph_def) as session:
            for point, expected in self.runs():
                if expected is not None:
                    assert_same(session.run(self.outputs, self.feeds(point)), expected)
        return graph_def


def assert_same(results, expected):
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_allclose(result, wanted, rtol=1e-5, atol=1e-6, strict=True)


def check_claim(claim, actual, point, exact):
    where = f"{claim} at {point} ran as {actual.dtype}{list(actual.shape)}"
    assert claim["dtype"] == actual.dtype.name, where
    for key, range_key, numbers in [("shape", "shape_range", actual.shape), ("values", "value_range", actual.flat)]:
        if claim.get(key) is None:
            assert key == "values" or not exact, where
            continue
        for said, (low, high), number in zip(claim[key], claim[range_key], numbers, strict=True):
            value = None if said is None else evaluate(said, point)
            assert value == number or (value is None and not (exact and key == "shape")), where
            assert (low is None or low <= number) and (high is None or number <= high), where


def ops_of(graph_def):
    return [node.op for node in graph_def.node]
