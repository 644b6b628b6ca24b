"""No command loses a file, and a written model is whole, loads where it lies, and holds no more than it needs."""

import re
import shutil
import signal
import subprocess
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
from differential.command import BINARY, run
from differential.runtime import open_session, run_session
from differential.text_graph import build_model
from onnx import numpy_helper
from rewriting import operators

LAYERS = """x: f32[n, 32]   first = f32[32, 32]   second = f32[32, 32]
            hidden = Relu(MatMul(Identity(x), first))   y = MatMul(hidden, second)"""


def layers(path: Path, *, external: bool = False) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(build_model(LAYERS), path, save_as_external_data=external, location="weights.bin")
    return path


def result_of(path: Path, rows: int = 2) -> list[list[float]]:
    (result,) = run_session(open_session(path), {"x": np.ones([rows, 32], np.float32)}).values()
    return list(result.tolist())


def contents(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def out(tmp_path: Path) -> Path:
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.mark.parametrize("target", ["model.onnx", "other.onnx", "weights.bin"])
@pytest.mark.parametrize(
    "command", ["check model.onnx --json", "infer model.onnx --html", "explain model.onnx y --dot"]
)
def test_a_report_replaces_a_report_but_no_model(tmp_path: Path, command: str, target: str) -> None:
    layers(tmp_path / "model.onnx", external=True)
    layers(tmp_path / "other.onnx")
    for _ in range(2):
        run(*command.split(), "report", cwd=tmp_path)
    before = contents(tmp_path)
    assert target in run(*command.split(), target, cwd=tmp_path, status=2).stderr
    assert contents(tmp_path) == before


def test_names_need_not_be_ascii(tmp_path: Path, out: Path) -> None:
    onnx.save(build_model(LAYERS), tmp_path / "модель.onnx", save_as_external_data=True, location="权重.bin")
    (tmp_path / "größen.json").write_text('{"format": 1, "dims": {"n": "1..8"}}')
    words = "simplify модель.onnx --profile größen.json -o out/é🙂.onnx --json out/αναφορά.json"
    run(*words.split(), cwd=tmp_path)
    assert set(contents(out)) == {"é🙂.onnx", "权重.bin", "αναφορά.json"}
    assert result_of(out / "é🙂.onnx") == result_of(tmp_path / "модель.onnx")
    assert "'ない.onnx'" in run("infer", "ない.onnx", cwd=tmp_path, status=2).stderr


def test_two_outputs_cannot_share_a_file(tmp_path: Path, out: Path) -> None:
    path = layers(tmp_path / "model.onnx")
    assert "names it too" in run("infer", path, "-o", out / "a", "--json", out / "a", status=2).stderr
    assert "standard output" in run("infer", path, "-o", "-", "--json", "-", status=2).stderr
    assert contents(out) == {}


@pytest.mark.posix
@pytest.mark.parametrize("name", ["simple.onnx", "model.onnx"])
def test_writing_into_a_download_cache_spares_its_blobs(tmp_path: Path, out: Path, name: str) -> None:
    blob = layers(tmp_path / "blobs" / "model.onnx", external=True)
    before = contents(blob.parent)
    for file in blob.parent.iterdir():
        (out / file.name).symlink_to(file)
    run("simplify", out / "model.onnx", "-o", out / name)
    assert result_of(out / name) == result_of(blob)
    assert contents(blob.parent) == before


def test_weights_that_were_cut_away_are_not_copied(tmp_path: Path, out: Path) -> None:
    path = layers(tmp_path / "model.onnx", external=True)
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load(path).graph.initializer}
    run("simplify", path, "--output", "hidden", "-o", out / "head.onnx")
    assert contents(out)["weights.bin"] == weights["first"].tobytes()
    expected = np.maximum(np.ones([2, 32]) @ weights["first"], 0)
    np.testing.assert_allclose(result_of(out / "head.onnx"), expected, atol=1e-4)


def test_a_fused_weight_replaces_the_external_one(tmp_path: Path, out: Path) -> None:
    model = build_model("""x: f32[n, 32]   first = f32[32, 2048]   gain = f32[2048]   second = f32[2048, 1]
                           y = MatMul(Relu(Mul(Gemm(x, first), gain)), second)""")
    path = tmp_path / "model.onnx"
    onnx.save(model, path, save_as_external_data=True, location="weights.bin")
    run("simplify", path, "-o", out / "model.onnx")
    assert operators(out / "model.onnx") == ["Gemm", "MatMul", "Relu"]
    np.testing.assert_allclose(result_of(out / "model.onnx"), result_of(path), rtol=1e-3)
    assert sum(map(len, contents(out).values())) < 1.1 * (tmp_path / "weights.bin").stat().st_size


def test_a_reshape_target_stays_out_of_external_data(tmp_path: Path, out: Path) -> None:
    """The runtime refuses one that is external, and merging equal constants could make it so."""
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 18]>
        g (float[n,32] x) => (float[?,4] y) {
            target = Constant<value = int64[2] {-1, 4}>()
            rows = Reshape(x, target)
            picked = Gather<axis = 1>(x, columns)
            total = ReduceSum(picked)
            y = Add(rows, total)
        }""")
    model.graph.initializer.append(numpy_helper.from_array(np.array([-1, 4]), "columns"))
    path = tmp_path / "model.onnx"
    onnx.save(model, path, save_as_external_data=True, location="weights.bin", size_threshold=0)
    run("simplify", path, "-o", out / "model.onnx")
    assert result_of(out / "model.onnx") == result_of(path)
    assert list(contents(out)) == ["model.onnx"]


@pytest.mark.posix
def test_what_is_written_is_as_private_as_the_weights(tmp_path: Path, out: Path) -> None:
    path = layers(tmp_path / "model.onnx", external=True)
    (tmp_path / "weights.bin").chmod(0o600)
    run("simplify", path, "-o", out / "model.onnx")
    assert {file.name: file.stat().st_mode & 0o777 for file in out.iterdir()} == {
        "model.onnx": 0o600,
        "weights.bin": 0o600,
    }


def test_a_missing_data_file_is_named_and_never_taken_from_another_model(tmp_path: Path, out: Path) -> None:
    path = layers(tmp_path / "model.onnx", external=True)
    (tmp_path / "weights.bin").unlink()
    assert "weights.bin" in run("check", path).stderr
    layers(out / "other.onnx", external=True)
    before = contents(out)
    assert "weights.bin" in run("infer", path, "-o", out / "model.onnx", status=2).stderr
    assert contents(out) == before


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_a_model_on_standard_output_stands_alone_with_its_weights(tmp_path: Path, out: Path, name: str) -> None:
    path = layers(tmp_path / "model.onnx", external=True)
    done = subprocess.run([BINARY, "simplify", path, "-o", name], capture_output=True, cwd=out, timeout=60, check=True)
    assert contents(out) == {}
    (out / "piped.onnx").write_bytes(done.stdout)
    assert result_of(out / "piped.onnx") == result_of(path)


@pytest.mark.parametrize("name", ["model.ort", "model.JSON", "model.onnxtxt", "model.pbtxt", "saved_model.pb"])
def test_a_name_that_promises_another_format_is_refused(tmp_path: Path, out: Path, name: str) -> None:
    assert name in run("simplify", layers(tmp_path / "model.onnx"), "-o", out / name, status=2).stderr
    assert contents(out) == {}


def test_the_runtimes_own_format_is_named(tmp_path: Path) -> None:
    (tmp_path / "model.ort").write_bytes(b"\x14\0\0\0ORTM" + bytes(32))
    assert "ORT format" in run("check", tmp_path / "model.ort", status=2).stderr


def test_fewer_gears_leave_no_stale_one(tmp_path: Path, out: Path) -> None:
    path = layers(tmp_path / "model.onnx")
    run("specialize", path, "--gear", "n=1", "--gear", "n=3", "--gear", "n=4", "-o", out)
    (out / "gear-7.onnx").write_text("not from that run")
    run("specialize", path, "--gear", "n=2", "-o", out)
    assert sorted(contents(out)) == ["gear-0.onnx", "gear-7.onnx"]
    assert result_of(out / "gear-0.onnx") == result_of(path)


@pytest.mark.posix
def test_new_bytes_are_on_the_disk_before_they_replace_a_file(tmp_path: Path, out: Path) -> None:
    if not shutil.which("strace") or subprocess.run(["strace", "true"], capture_output=True, check=False).returncode:
        pytest.skip("needs strace")
    path, log = layers(out / "model.onnx"), tmp_path / "calls"
    # LeakSanitizer fails under a tracer, so the exit status says nothing.
    trace = ["strace", "-f", "-y", "-o", str(log), "-e", "trace=/sync|rename"]
    subprocess.run([*trace, BINARY, "simplify", path, "-o", path], capture_output=True, timeout=60, check=False)
    assert re.search(r"fsync\(\d+<[^>]*\.tmp>.*rename.*model\.onnx", log.read_text(), re.DOTALL)


@pytest.mark.posix
def test_an_interrupt_leaves_nothing_half_written(tmp_path: Path, out: Path) -> None:
    rows = 1 << 21
    model = onnx.load(layers(tmp_path / "model.onnx", external=True), load_external_data=False)
    # The table is a hole in its file, which costs nothing to make and takes a while to copy.
    table = model.graph.initializer.add(name="table", data_type=onnx.TensorProto.FLOAT, dims=[rows, 32])
    table.data_location = onnx.TensorProto.EXTERNAL
    table.external_data.add(key="location", value="table.bin")
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    with (tmp_path / "table.bin").open("wb") as data:
        data.truncate(rows * 32 * 4)

    with subprocess.Popen([BINARY, "infer", tmp_path / "model.onnx", "-o", out / "model.onnx"]) as process:
        while process.poll() is None and not any(out.iterdir()):
            time.sleep(0.001)
        process.send_signal(signal.SIGTERM)
    assert process.returncode in (0, -signal.SIGTERM)
    assert sorted(file.name for file in out.iterdir()) in ([], ["model.onnx", "table.bin", "weights.bin"])


def long_chain(path: Path, last: str) -> Path:
    """Long enough for a second core to start on the output while it is read."""
    names = ["x", *(f"a_long_name_of_the_kind_that_exporters_give_to_tensor_{i}" for i in range(20_000))]
    nodes = " ".join(f"{after} = Neg({before})" for before, after in pairwise(names))
    header = '<ir_version: 10, opset_import: ["": 18]> g (float[1,2,5] x) => (float[] y)'
    onnx.save(onnx.parser.parse_model(f"{header} {{ {nodes} y = {last}({names[-1]}) }}"), path)
    return path


@pytest.mark.parametrize(
    ("last", "veils"), [("Relu", 0), ("MaxPool<kernel_shape = [2], strides = [2], pads = [1, 1], ceil_mode = 1>", 1)]
)
def test_a_file_that_is_started_early_is_what_a_stream_gets(tmp_path: Path, out: Path, last: str, veils: int) -> None:
    model = long_chain(tmp_path / "model.onnx", last)
    streamed = subprocess.run([BINARY, "infer", model, "-o", "-"], capture_output=True, check=True).stdout
    run("infer", model, "-o", out / "model.onnx")
    assert contents(out) == {"model.onnx": streamed}
    assert operators(out / "model.onnx").count("Loop") == veils


@pytest.mark.parametrize(
    ("last", "option", "status"), [("Transpose<perm = [0]>", "--all", 1), ("Relu", "--dim=k=1", 2)]
)
def test_a_file_that_is_started_early_goes_with_a_failure(
    tmp_path: Path, out: Path, last: str, option: str, status: int
) -> None:
    (out / "model.onnx").write_bytes(b"old")
    run("infer", long_chain(tmp_path / "model.onnx", last), option, "-o", out / "model.onnx", status=status)
    assert contents(out) == {"model.onnx": b"old"}
