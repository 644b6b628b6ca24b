"""Holds shapewright's claims against what ONNX Runtime does."""
