"""A SavedModel is written as one that TensorFlow loads, with its variables, tables and assets."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from harness import command

v1 = tf.compat.v1
WORDS = ["b", "c"]
WEIGHTS = np.arange(12, dtype=np.float32).reshape(3, 4)
EXPECTED = WEIGHTS[[1, 2]]


def vocabulary(folder: Path) -> tf.lookup.StaticHashTable:
    (folder / "words.txt").write_text("a\nb\nc\n")
    index = tf.lookup.TextFileIndex
    lines = tf.lookup.TextFileInitializer(
        str(folder / "words.txt"), tf.string, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER
    )
    return tf.lookup.StaticHashTable(lines, 0)


def save_module(folder: Path) -> str:
    """Gives the name of the served input."""
    module = tf.Module()
    module.table, module.weights = vocabulary(folder), tf.Variable(WEIGHTS)

    def signature(scale: float) -> tf.types.experimental.ConcreteFunction:
        embed = tf.function(lambda words: {"y": scale * tf.gather(module.weights, module.table.lookup(words))})
        return embed.get_concrete_function(tf.TensorSpec([None], tf.string, "words"))

    tf.saved_model.save(module, str(folder / "saved"), {"serving_default": signature(1), "twice": signature(2)})
    return "serving_default_words"


def save_session(folder: Path) -> str:
    """Here the second signature reads a node that `simplify` changes."""
    with tf.Graph().as_default(), v1.Session() as session:
        words = v1.placeholder(tf.string, [None], "words")
        rows = tf.identity(tf.gather(v1.Variable(WEIGHTS), vocabulary(folder).lookup(words)))
        y = tf.reshape(rows, [tf.shape(words)[0], 2 + tf.constant(2)])
        session.run(v1.global_variables_initializer())
        signature = v1.saved_model.predict_signature_def
        builder = v1.saved_model.Builder(str(folder / "saved"))
        builder.add_meta_graph_and_variables(
            session,
            ["serve"],
            {
                "serving_default": signature({"words": words}, {"y": y}),
                "twice": signature({"words": words}, {"y": 2 * y}),
            },
            assets_collection=v1.get_collection(v1.GraphKeys.ASSET_FILEPATHS),
            main_op=v1.tables_initializer(),
        )
        builder.save()
    return "words"


def assert_serves(folder: Path) -> None:
    """A session runs the graph, as TensorFlow Serving does, and `tf.saved_model.load` the saved objects if any."""
    loaded = tf.saved_model.load(str(folder))
    with tf.Graph().as_default(), v1.Session() as session:
        signatures = v1.saved_model.load(session, ["serve"], str(folder)).signature_def
        served = {
            name: session.run(each.outputs["y"].name, {each.inputs["words"].name: WORDS})
            for name, each in signatures.items()
            if "y" in each.outputs
        }
    for name, scale in [("serving_default", 1), ("twice", 2)]:
        np.testing.assert_array_equal(served[name], scale * EXPECTED)
        np.testing.assert_array_equal(loaded.signatures[name](words=tf.constant(WORDS))["y"], scale * EXPECTED)


@pytest.fixture(params=[save_module, save_session])
def saved(request: pytest.FixtureRequest, tmp_path: Path) -> list[str]:
    """The arguments that name a model and its input."""
    name = request.param(tmp_path)
    (tmp_path / "words.txt").unlink()
    return [str(tmp_path / "saved"), f"--input={name}:n"]


@pytest.mark.parametrize("name", ["infer", "simplify"])
def test_the_result_needs_nothing_of_the_original(tmp_path: Path, saved: list[str], name: str) -> None:
    command(name, *saved, "-o", tmp_path / "out")
    shutil.rmtree(tmp_path / "saved")
    assert_serves(tmp_path / "out")


def test_it_can_be_rewritten_in_place_twice(tmp_path: Path, saved: list[str]) -> None:
    for _ in range(2):
        command("simplify", *saved, "-o", tmp_path / "saved")
    assert_serves(tmp_path / "saved")


@pytest.mark.parametrize("name", ["simplify", "specialize --gear n=2"])
def test_the_stored_ranges_are_read_back(tmp_path: Path, saved: list[str], name: str) -> None:
    command(*name.split(), *saved, "--dim", "n=2..5", "-o", tmp_path / "out")
    written = tmp_path / "out" / ("gear-0" if "--gear" in name else "")
    report = json.loads(command("infer", written, "--json", "-").stdout)
    assert "stale-metadata" not in [diagnostic["code"] for diagnostic in report["diagnostics"]]
    words = report["tensors"][saved[1].removeprefix("--input=").replace(":n", ":0")]
    assert words["shape_range"] == [[2, 2 if "--gear" in name else 5]]


def test_each_gear_is_a_saved_model(tmp_path: Path, saved: list[str]) -> None:
    command("specialize", *saved, "--gear", "n=1", "--gear", "n=3", "-o", tmp_path / "gears")
    command("specialize", *saved, "--gear", "n=2", "-o", tmp_path / "gears")
    assert [gear.name for gear in (tmp_path / "gears").iterdir()] == ["gear-0"]
    assert_serves(tmp_path / "gears" / "gear-0")


def test_a_bare_graph_def_is_refused(tmp_path: Path, saved: list[str]) -> None:
    assert "write it to a folder" in command("simplify", *saved, "-o", tmp_path / "bare.pb", status=1).stderr
    assert not (tmp_path / "bare.pb").exists()
