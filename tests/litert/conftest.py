"""These tests hold shapewright against LiteRT and TensorFlow Lite Micro, and run in an environment that has both."""

import faulthandler
import os

# A kernel that aborts in a child process is an expected outcome, and needs no traceback.
os.register_at_fork(after_in_child=faulthandler.disable)
