"""These tests hold shapewright against TensorFlow itself, and run in an environment that has it."""

import os

os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"  # oneDNN swaps in kernels of its own.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
