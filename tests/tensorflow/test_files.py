"""Files that TensorFlow wrote are read, and TensorFlow reads the files that shapewright writes."""

import json

import keras
import numpy as np
import pytest
import tensorflow.compat.v1 as tf
from google.protobuf import text_format
from harness import Case, check_claim, command, load, open_session


def varied(x):
    with tf.device("/cpu:0"):
        kept = [
            tf.constant(["é", 'a"\\\n']),
            tf.constant([np.inf, -0.0, 1e-42], tf.float32),
            tf.constant(0.1, tf.float64, [3]),
            tf.constant([2**64 - 1], tf.uint64),
            tf.constant(1.5, tf.float16),
        ]
    with tf.control_dependencies(kept):
        return tf.cond(tf.shape(x)[0] > 2, lambda: tf.nn.top_k(x)[1], lambda: tf.argsort(x))


def without_shapes(graph_def):
    for node in graph_def.node:
        node.attr.pop("_output_shapes", None)
    return {node.name: node for node in graph_def.node}, graph_def.library, graph_def.versions


@pytest.mark.parametrize("source", ["graph.pb", "graph.pbtxt"])
@pytest.mark.parametrize("target", ["out.pb", "out.pbtxt"])
def test_infer_changes_nothing_but_the_shapes(tmp_path, source, target):
    case = Case(tmp_path, "a", varied)
    (tmp_path / "graph.pbtxt").write_text(text_format.MessageToString(case.graph_def))
    command("infer", tmp_path / source, "-o", tmp_path / target)
    written = load(tmp_path / target)
    open_session(written).close()
    assert without_shapes(written) == without_shapes(case.graph_def)


def test_tensorflow_sees_the_shapes_that_infer_writes(tmp_path):
    # Written shapes hold at every size, so the tensor is padded: it is then never empty.
    case = Case(tmp_path, "a", lambda x: tf.reshape(tf.tile(tf.pad(x, [[0, 1]]), [3]), [tf.size(x) + 1, -1]))
    command("infer", case.path, *case.options(), "-o", tmp_path / "out.pb")
    with open_session(load(tmp_path / "out.pb")) as session:
        assert session.graph.get_tensor_by_name("y0:0").shape.as_list() == [None, 3]


def test_the_last_listed_value_fills_a_constant(tmp_path):
    (tmp_path / "g.pbtxt").write_text("""node { name: "c" op: "Const" attr { key: "dtype" value { type: DT_INT32 } }
        attr { key: "value" value { tensor { dtype: DT_INT32 tensor_shape { dim { size: 4 } } int_val: [7, -2] }}}}""")
    with open_session(load(tmp_path / "g.pbtxt")) as session:
        expected = session.run("c:0").tolist()
    assert (
        json.loads(command("infer", tmp_path / "g.pbtxt", "--json", "-").stdout)["tensors"]["c:0"]["values"] == expected
    )


def test_a_saved_model_from_keras(tmp_path):
    image = keras.Input([None, None, 3], name="image")
    tokens = keras.Input([None], dtype="int32", name="tokens")
    features = keras.layers.BatchNormalization()(keras.layers.Conv2D(4, 3, strides=2)(image))
    features = keras.layers.UpSampling2D()(keras.layers.MaxPooling2D()(features))
    states = keras.layers.LSTM(5, return_sequences=True)(keras.layers.Embedding(10, 4)(tokens))
    keras.Model([image, tokens], [features, keras.layers.Dense(2)(states)]).export(tmp_path / "saved", verbose=False)

    options = ["--input=serving_default_image:n,h,w,3", "--input=serving_default_tokens:n,t"]
    report = json.loads(command("infer", tmp_path / "saved", *options, "--json", "-").stdout)
    serve = tf.saved_model.load_v2(str(tmp_path / "saved")).signatures["serving_default"]
    for n, h, w, t in [(1, 5, 5, 1), (2, 9, 14, 3), (3, 16, 7, 6)]:
        results = serve(image=tf.zeros([n, h, w, 3]), tokens=tf.zeros([n, t], tf.int32))
        for port, key in enumerate(sorted(results)):
            claim = report["tensors"][f"StatefulPartitionedCall_1:{port}"]
            check_claim(claim, results[key].numpy(), {"n": n, "h": h, "w": w, "t": t}, exact=True)

    command("simplify", tmp_path / "saved", *options, "-o", tmp_path / "simple")
    simple = tf.saved_model.load_v2(str(tmp_path / "simple"))
    feeds = {"image": tf.ones([2, 9, 14, 3]), "tokens": tf.ones([2, 3], tf.int32)}
    for key, expected in serve(**feeds).items():
        np.testing.assert_array_equal(simple.signatures["serving_default"](**feeds)[key], expected)
