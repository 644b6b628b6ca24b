"""Small files for the names that the manual's commands use, such as `model.onnx`."""

import re
import shutil
from pathlib import Path

import onnx
import shapewright
from differential.text_graph import build_model

TEXT = """ids: i64[batch, seq]   mask: f32[batch, seq]
          hidden = Mul(Gather(f32[64, 8], ids), Unsqueeze(mask, [2]))
          logits = MatMul(hidden, f32[8, 4])
          return hidden, logits"""
IMAGE = "image: f32[batch, 3, height, width]   logits = Relu(Conv(image, f32[8, 3, 1, 1]))"
STILL_IMAGE = IMAGE.replace("height, width", "8, 8")
FIXED = "ids: i64[1, 128]   mask: i64[1, 128]   y = Reshape(Add(ids, mask), [1, 2, 64])"
CUSTOM = "x: f32[batch, seq, 8]   y = my.domain::Fuse(x, f32[8, 4])"
SPEECH = """x: f32[seq, 4]   hidden = MatMul(x, f32[4, 4])
            ends = CumSum(Add(Cast<to = i64>(Greater(Gather<axis = 1>(hidden, 0), 0.0)), 1), 0)
            frames = Unsqueeze(Range(0, ReduceMax<keepdims = 0>(ends), 1), [1])
            audio = MatMul(MatMul(Cast<to = f32>(Less(frames, ends)), hidden), f32[4, 6])"""
RULES = "my.domain::Fuse(x: [b, s, h], w: [h, k]) -> [b, s, k]\n"
GRAPH_DEF = """node {{ name: "{0}" op: "Placeholder" attr {{ key: "dtype" value {{ type: DT_FLOAT }} }} }}
               node {{ name: "logits" op: "Relu" input: "{0}" attr {{ key: "T" value {{ type: DT_FLOAT }} }} }}"""


def _graph_def(input_name):
    return shapewright.infer(GRAPH_DEF.format(input_name).encode(), format="graphdef-text")


def _field(number, payload):
    """Its length takes two bytes, which protobuf allows for a small number too."""
    return bytes([number << 3 | 2, len(payload) & 127 | 128, len(payload) >> 7]) + payload


def _entry(key, value):
    return _field(1, key) + _field(2, value)


def write_stand_ins(folder, text):
    """`model.onnx` is whichever model has what `text` speaks of."""
    kinds = [(r"Fuse|--rules", CUSTOM), (r"image|height", IMAGE), (r"ids|seq|--histogram", TEXT), ("", STILL_IMAGE)]
    onnx.save(build_model(next(model for sign, model in kinds if re.search(sign, text))), folder / "model.onnx")
    onnx.save(build_model(FIXED), folder / "fixed.onnx")
    onnx.save(build_model(FIXED.replace("1, 128", "batch, seq")), folder / "traced.onnx")
    onnx.save(build_model(IMAGE.replace("batch, 3, height, width", "1, 3, 224, 224")), folder / "image-224.onnx")
    onnx.save(build_model(SPEECH), folder / "speech.onnx")
    (folder / "custom.rules").write_text(RULES)
    (folder / "requests.csv").write_text("seq,count\n3,9\n8,4\n20,2\n40,1\n64,1\n")
    shutil.copy(Path(__file__).with_name("convolution.tflite"), folder / "model.tflite")
    if "frozen.pb" in text or "saved_model" in text:
        _graph_def("serving_default_tokens").save(folder / "frozen.pb")
        meta_graph = _field(1, _field(4, b"serve")) + _field(2, (folder / "frozen.pb").read_bytes())
        signature = _field(1, _entry(b"tokens", _field(1, b"serving_default_tokens:0")))
        signature += _field(2, _entry(b"logits", _field(1, b"logits:0")))
        meta_graph += _field(5, _entry(b"serving_default", signature))
        (folder / "saved_model").mkdir(exist_ok=True)
        (folder / "saved_model/saved_model.pb").write_bytes(_field(2, meta_graph))
        _graph_def("image").save(folder / "frozen.pb")
