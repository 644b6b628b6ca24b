"""Branches and loops, each both as dataflow nodes (version 1) and as functions (version 2)."""

import json

import pytest
import tensorflow.compat.v1 as tf
from harness import Case, command, evaluate

raw = tf.raw_ops
both_versions = pytest.mark.parametrize("version", [1, 2])


def size(x, axis=0):
    return tf.shape(x)[axis]


def repeat(count, step, *initial):
    """`step(i, *values)` for `i` in `0..count-1`. Any size of the values may change."""
    shapes = [tf.TensorShape([None] * v.shape.rank if isinstance(v, tf.Tensor) else None) for v in initial]
    return tf.while_loop(
        lambda i, *_: i < count,
        lambda i, *values: [i + 1, *tf.nest.flatten(step(i, *values))],
        [0, *initial],
        [tf.TensorShape([]), *shapes],
    )


def nested_loops(x, y):
    def outer(_, rows):
        return repeat(size(y), lambda _, inner: tf.concat([inner, x[:1]], 0), rows)[1]

    return repeat(size(x), outer, x)


def collect(x):
    rows = tf.TensorArray(tf.float32, size(x), infer_shape=False).unstack(x)
    doubled = tf.TensorArray(tf.float32, size(x), infer_shape=False)
    return repeat(size(x), lambda i, out: out.write(i, tf.tile(rows.read(i), [2])), doubled)[1].stack()


def append(x):
    grown = tf.TensorArray(tf.float32, 0, dynamic_size=True, infer_shape=False)
    grown = repeat(size(x) + 1, lambda i, out: out.write(i, x), grown)[1]
    return grown.stack(), grown.size()


EXACT = {
    "branch on a size": ("a,b", lambda x: tf.cond(size(x) > 2, lambda: x[2:], lambda: tf.transpose(x))),
    "a branch's own requirement": ("a,b", lambda x: tf.cond(size(x) > 2, lambda: tf.reshape(x, [-1, 2]), lambda: x)),
    "a branch that cannot run": (
        "a",
        lambda x: tf.cond(size(x) > 2, lambda: tf.reshape(tf.tile(x[:1], [3]), [size(x) * 2, -1])[:, 0], lambda: x),
    ),
    "nested branches": (
        "a b",
        lambda x, y: tf.cond(size(x) > 1, lambda: tf.cond(size(y) > 3, lambda: x + y, lambda: y), lambda: x),
    ),
    "case": ("a b", lambda x, y: tf.switch_case(size(x) - 1, [lambda: x, lambda: y, lambda: tf.concat([x, y], 0)])),
    "growth": ("a,2 b", lambda x, y: repeat(size(y), lambda _, rows: tf.concat([rows, x], 0), x)),
    "growth by the counter": ("a", lambda x: repeat(size(x), lambda i, v: tf.concat([v, x[:i]], 0), x)),
    "an index within the loop": ("a,2 b", lambda x, y: repeat(size(y), lambda i, v: v + x[i], tf.zeros([2]))),
    "nested loops": ("a,2 b", nested_loops),
    "a loop in a branch": (
        "a b",
        lambda x, y: tf.cond(size(x) > 2, lambda: repeat(size(y), lambda _, v: tf.pad(v, [[0, 1]]), x)[1], lambda: x),
    ),
    "two loops in turn": (
        "a",
        lambda x: repeat(size(repeat(3, lambda _, v: tf.concat([v, x], 0), x)[1]), lambda _, n: n + 2, tf.constant(0)),
    ),
    "a list read and written": ("a,b", collect),
    "a list that grows": ("a", append),
}

SOUND = {
    "branch on data": ("a b", lambda x, y: tf.cond(tf.reduce_sum(x) > 0, lambda: x, lambda: y)),
    "ranks that differ": ("a,b", lambda x: tf.cond(size(x) > 2, lambda: x, lambda: tf.reshape(x, [-1]))),
    "shrinking": ("a", lambda x: repeat(3, lambda _, v: v[1:], x)),
    "doubling": ("a b", lambda x, y: repeat(size(y), lambda _, v: tf.concat([v, v], 0), x)),
    "a branch in a loop": (
        "a",
        lambda x: repeat(size(x), lambda i, v: tf.cond(tf.equal(i % 2, 0), lambda: tf.pad(v, [[0, 1]]), lambda: v), x),
    ),
    "exit on data": (
        "a",
        lambda x: tf.while_loop(
            lambda v: tf.reduce_sum(v) < 2, lambda v: tf.concat([v, [1.0]], 0), [x], [tf.TensorShape([None])]
        ),
    ),
    "items of different lengths": (
        "a",
        lambda x: repeat(
            size(x), lambda i, out: out.write(i, x[:i]), tf.TensorArray(tf.float32, size(x), infer_shape=False)
        )[1].concat(),
    ),
}


@both_versions
@pytest.mark.parametrize("name", EXACT)
def test_sizes_are_exact(tmp_path, name, version):
    Case(tmp_path, *EXACT[name], version=version).examine()


@both_versions
@pytest.mark.parametrize("name", SOUND)
def test_no_claim_is_wrong(tmp_path, name, version):
    Case(tmp_path, *SOUND[name], version=version).examine(exact=False, checked=False)


@both_versions
@pytest.mark.parametrize("name", [*EXACT, *SOUND])
def test_simplifying_keeps_the_results(tmp_path, name, version):
    Case(tmp_path, *(EXACT | SOUND)[name], version=version, high=4).rewrite()


def test_the_test_of_a_loop_has_facts_for_its_last_time_too(tmp_path):
    case = Case(tmp_path, "a", lambda x: repeat(3, lambda _, v: tf.pad(v, [[0, 1]]), x), version=1)
    tensors = case.report()["tensors"]
    assert tensors["while/Less:0"].get("value_range", [[0, 1]]) == [[0, 1]]
    assert tensors["while/Merge_1:0"]["shape_range"][0][1] >= 5 + 3


def test_a_merge_of_two_live_inputs_may_give_either(tmp_path):
    case = Case(tmp_path, "2 3", lambda x, y: raw.Merge(inputs=[x, y]))
    tensors = case.examine(exact=False)["tensors"]
    assert tensors["y0:0"]["shape_range"] == [[2, 3]]


def test_only_what_is_wanted_imposes_requirements(tmp_path):
    def build(x):
        tf.reshape(x, [-1, 2], name="unwanted")
        tf.Assert(size(x) > 1, ["dangling"])
        with tf.control_dependencies([tf.Assert(size(x) < 5, ["too long"])]):
            return tf.identity(x)

    case = Case(tmp_path, "a", build, version=1)
    case.examine()
    done = command("check", case.path, "--input=x0:a", "--dim=a=0..5", "--json", "-", status=1)
    valid = json.loads(done.stdout)["symbols"]["a"]["valid"]
    assert [a for a in range(6) if evaluate(valid, {"a": a})] == [2, 4]


def test_each_read_of_a_reference_may_see_other_elements(tmp_path):
    def build(x):
        count = raw.Assign(ref=raw.VariableV2(shape=[1], dtype=tf.int32), value=[2])
        before = tf.fill(count, 0.0)
        with tf.control_dependencies([before]):
            bump = raw.AssignAdd(ref=count, value=tf.shape(x))
        with tf.control_dependencies([bump]):
            return before, tf.fill(count, 0.0)

    case = Case(tmp_path, "a", build, version=1)
    tensors = case.examine(exact=False, checked=False)["tensors"]
    assert tensors["y0:0"]["shape"] != tensors["y1:0"]["shape"]
    case.rewrite()


def test_a_variable_that_is_reshaped_twice_has_no_known_shape(tmp_path):
    def build(x, y):
        first = raw.Assign(ref=raw.VariableV2(shape=[2], dtype=tf.float32), value=x, validate_shape=False)
        with tf.control_dependencies([raw.Assign(ref=first, value=y, validate_shape=False)]):
            return tf.identity(first)

    Case(tmp_path, "a b", build, version=1).examine(exact=False, checked=False)


def test_a_resource_variable_has_its_declared_shape(tmp_path):
    def build(x):
        table = tf.Variable(tf.ones([4, 3]), use_resource=True)
        with tf.control_dependencies([table.initializer]):
            return tf.matmul(x, table.read_value()), table.sparse_read(tf.range(size(x)))

    Case(tmp_path, "a,b", build).examine()


def test_one_function_is_analysed_at_each_shape(tmp_path):
    twice = tf.function(lambda v: tf.concat([v, v], 0), input_signature=[tf.TensorSpec([None])])
    Case(tmp_path, "a b", lambda x, y: [twice(x), twice(twice(y))]).examine()
