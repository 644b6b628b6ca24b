"""What is read, what survives a write, and what is refused."""

from __future__ import annotations

import io
import random
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import shapewright
from ai_edge_litert import schema_py_generated as schema
from building import Graph, Model, metadata_of, options, unpack
from running import assert_same, noise, run


def dense() -> Model:
    main = Model().main
    return main.returns(
        main.add("FULLY_CONNECTED", [main.input("f32[n,4]", "x"), main.weights(3, 4), -1], "f32[n,3]", name="y")
    )


def rewritten(model: bytes) -> bytes:
    return shapewright.infer(model).to_bytes()


def plain(value: Any) -> Any:
    """A table of the schema as lists and dictionaries."""
    if isinstance(value, list | np.ndarray):
        return [plain(each) for each in value]
    return {key: plain(each) for key, each in vars(value).items()} if hasattr(value, "__dict__") else value


def test_empty_and_repeated_names_are_keyed_by_index() -> None:
    main = Model().main
    first = main.add("NEG", [main.input("f32[2]", "")], name="same")
    model = main.returns(main.add("NEG", [first], name="same")).bytes()
    assert list(shapewright.infer(model).report["tensors"]) == ["#0", "same#1", "same#2"]
    assert [tensor.name for tensor in unpack(rewritten(model)).subgraphs[0].tensors] == [b"", b"same", b"same"]


@pytest.mark.parametrize("name", ["model.tflite", "MODEL.TFLITE", "model.lite"])
def test_the_name_or_the_identifier_tells_the_format(tmp_path: Path, name: str) -> None:
    (tmp_path / name).write_bytes(dense().bytes())
    assert shapewright.infer(tmp_path / name)["y"].shape == ("x_dim0", 3)


def test_an_old_file_has_only_the_short_code() -> None:
    model = dense()
    model.table.operatorCodes[0].builtinCode = 0
    assert shapewright.check(model.bytes()).report["verdict"] == "valid"


def test_weights_beyond_the_flatbuffer_move_into_it() -> None:
    model = dense()
    buffer = model.table.buffers[1]
    weights, buffer.data, buffer.offset, buffer.size = buffer.data.tobytes(), None, 4096, 48
    far = model.bytes().ljust(4096, b"\0") + weights
    assert unpack(rewritten(far)).buffers[1].data.tobytes() == weights
    assert rewritten(far).index(weights) % 16 == 0
    assert_same(run(rewritten(far), noise(2, 4)), run(far, noise(2, 4)))
    with pytest.raises(shapewright.InputError, match="truncated"):
        shapewright.infer(far[:-1])


def test_a_sparse_constant_survives() -> None:
    main = Model().main
    sparse = main.constant([5, 7], "f32")
    tensor = main.table.tensors[sparse]
    rows, columns = schema.DimensionMetadataT(), schema.DimensionMetadataT()
    rows.denseSize, columns.format = 2, schema.DimensionType.SPARSE_CSR
    columns.arraySegmentsType, columns.arraySegments = schema.SparseIndexVector.Uint8Vector, schema.Uint8VectorT()
    columns.arrayIndicesType, columns.arrayIndices = schema.SparseIndexVector.Uint16Vector, schema.Uint16VectorT()
    columns.arraySegments.values, columns.arrayIndices.values = [0, 1, 2], [2, 0]
    tensor.shape, tensor.sparsity = [2, 3], schema.SparsityParametersT()
    tensor.sparsity.traversalOrder, tensor.sparsity.dimMetadata = [0, 1], [rows, columns]
    model = main.returns(main.add("ADD", [main.input("f32[1]"), main.add("DENSIFY", [sparse])])).bytes()
    assert run(shapewright.simplify(model).to_bytes(), np.zeros(1, np.float32))[0].tolist() == [[0, 0, 5], [7, 0, 0]]


def test_block_scales_and_intermediates_are_renumbered() -> None:
    main = Model().main
    x = main.input("f32[2]")
    main.add("NEG", [x])
    weights, scales, between = (
        main.constant([1, 2], "i8"),
        main.constant([0.5], "f16"),
        main.tensor("f32[0]", "between"),
    )
    quantization = main.table.tensors[weights].quantization = schema.QuantizationParametersT()
    quantization.detailsType = schema.QuantizationDetails.BlockwiseQuantization
    quantization.details = schema.BlockwiseQuantizationT()
    quantization.details.scales, quantization.details.zeroPoints, quantization.details.blockSize = scales, -1, 2
    main.returns(main.add("Mine", [x, weights], settings=b"settings"))
    main.table.operators[-1].intermediates = [between]
    graph = unpack(shapewright.simplify(main.model.bytes()).to_bytes()).subgraphs[0]
    [op] = graph.operators
    details = graph.tensors[op.inputs[1]].quantization.details
    assert (graph.tensors[details.scales].name, details.scales, details.zeroPoints) == (b"t3", scales - 1, -1)
    assert graph.tensors[op.intermediates[0]].name == b"between"
    assert op.customOptions.tobytes() == b"settings"


def test_every_option_of_the_schema_survives() -> None:
    users = {"Pool2D": "MAX_POOL_2D", "L2Norm": "L2_NORMALIZATION", "Reducer": "SUM", "Random": "MULTINOMIAL"}
    users |= {"SequenceRNN": "UNIDIRECTIONAL_SEQUENCE_RNN"}
    by_letters = {name.replace("_", ""): name for name in vars(schema.BuiltinOperator)}
    model = Model()
    model.main.returns(model.main.input("f32[1]"))
    callee, other = Graph(model), Graph(model)
    for name in (*vars(schema.BuiltinOptions), *vars(schema.BuiltinOptions2)):
        if not name.endswith("Options") or name == "ReshapeOptions" or not vars(table := options(name[:-7])):
            continue
        for number, (field, default) in enumerate(vars(table).items()):
            if "ubgraph" in field or field == "calledComputations":
                value = callee.index if default is not None else [callee.index] * 2
            elif default is None:
                is_vector = hasattr(getattr(schema, name), f"{field[0].upper()}{field[1:]}AsNumpy")
                value = [1, 0, 1] if is_vector else "text"
            else:
                value = not default if isinstance(default, bool) else default + number + 1
            setattr(table, field, value)
        other.node(users.get(name[:-7]) or by_letters[name[:-7].upper()], [], [], table)
    before, after = (
        unpack(data).subgraphs[other.index].operators for data in (model.bytes(), rewritten(model.bytes()))
    )
    assert len(before) > 60
    assert plain(after) == plain(before)


@pytest.mark.parametrize("is_concatenated", [False, True])
def test_metadata_and_the_appended_zip_survive_but_no_old_plan(is_concatenated: bool) -> None:
    model = dense()
    model.table.description = "by hand"
    model.metadata("TFLITE_METADATA", b"M001")
    model.metadata("OfflineMemoryAllocation", bytes(24))
    file = io.BytesIO(b"" if is_concatenated else model.bytes())
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog\n")
        archive.writestr("more.txt", "bird\n")
    written = rewritten((model.bytes() if is_concatenated else b"") + file.getvalue())
    assert metadata_of(written) == {"TFLITE_METADATA": b"M001"}
    assert unpack(written).description == b"by hand"
    with zipfile.ZipFile(io.BytesIO(written)) as archive:
        assert archive.read("labels.txt") == b"cat\ndog\n"
        # Python would make up for offsets that count from elsewhere, and other readers do not.
        assert int.from_bytes(written[-6:-2], "little") == archive.start_dir


@pytest.mark.parametrize(
    "table", ["Model", "SubGraph", "Tensor", "Operator", "OperatorCode", "Buffer", "SoftmaxOptions"]
)
def test_a_field_of_a_newer_schema_is_not_lost_in_silence(monkeypatch: pytest.MonkeyPatch, table: str) -> None:
    def start(builder: Any) -> None:
        builder.StartObject(21)
        builder.PrependInt32Slot(20, 1, 0)

    monkeypatch.setattr(schema, f"{table}Start", start)
    main = Model().main
    model = main.returns(main.add("SOFTMAX", [main.input("f32[2]")], settings=options("Softmax", beta=1.0))).bytes()
    verdict = shapewright.check(model).report["verdict"]
    assert verdict == ("undecided" if table in ("Operator", "SoftmaxOptions") else "valid")
    with pytest.raises(shapewright.JobError, match="would lose"):
        rewritten(model)


def test_a_newer_version_of_an_operator_is_unchecked() -> None:
    model = dense()
    model.table.operatorCodes[0].version = 99
    assert "version 99" in shapewright.check(model.bytes()).report["undecided"][0]["reason"]


def calls_itself(model: Model) -> None:
    model.main.node("CALL_ONCE", [], [], options("CallOnce"))


def doubles_at_each_level(model: Model) -> None:
    graphs = [model.main, *(Graph(model) for _ in range(40))]
    for graph in graphs[:-1] * 2:
        graph.node("CALL_ONCE", [], [], options("CallOnce", initSubgraphIndex=graph.index + 1))


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda m: setattr(m.table, "version", 4), "version 4"),
        (lambda m: setattr(m.table, "subgraphs", []), "no subgraph"),
        (lambda m: setattr(m.main.table, "outputs", [9]), "tensor 9"),
        (lambda m: setattr(m.main.table.operators[0], "opcodeIndex", 9), "operator code 9"),
        (lambda m: setattr(m.main.table.operators[0], "outputs", [0]), "written twice"),
        (lambda m: setattr(m.main.table.tensors[1], "buffer", 9), "buffer 9"),
        (lambda m: setattr(m.main.table.tensors[1], "buffer", 0), "nothing writes"),
        (lambda m: setattr(m.main.table.tensors[1], "shape", [4, 4]), "only 48 bytes"),
        (lambda m: setattr(m.main.table.tensors[0], "shape", [1] * 65), "64 axes"),
        (calls_itself, "calls itself"),
        (doubles_at_each_level, "limit"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(damage: Callable[[Model], None], words: str) -> None:
    model = dense()
    damage(model)
    with pytest.raises(shapewright.InputError, match=words):
        shapewright.infer(model.bytes())


def test_damaged_bytes_end_in_an_answer_or_in_an_error_of_ours() -> None:
    whole, choose, refused = dense().bytes(), random.Random(0), 0
    for attempt in range(600):
        data = bytearray(whole[: choose.randrange(8, len(whole))] if attempt % 4 == 0 else whole)
        data[choose.randrange(len(data))] = choose.randrange(256)
        try:
            shapewright.infer(bytes(data), format="tflite").to_bytes()
        except shapewright.Error as error:
            assert "internal" not in str(error)
            refused += 1
    assert 0 < refused < 600
