"""What each command adds to the common result."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from . import _core
from ._errors import InputError
from ._facts import Requirement, Result
from ._settings import FilePath, path_text

if TYPE_CHECKING:
    import onnx


class ModelResult(Result):
    """A result with a model to write: the annotated one of `infer`, or a rewritten one."""

    def __init__(self, report: _core.Report, rename_outputs: bool = False) -> None:
        super().__init__(report)
        self._rename_outputs = rename_outputs

    def save(self, path: FilePath) -> None:
        """Replaces the file whole or not at all."""
        with self._lock:
            self._report.save(path_text(path), self._rename_outputs)

    def to_bytes(self) -> bytes:
        with self._lock:
            return self._report.to_bytes(self._rename_outputs)

    def to_onnx(self) -> onnx.ModelProto:
        """Needs the onnx package."""
        import onnx

        return onnx.load_model_from_string(self.to_bytes())


class Verdict(Result):
    """What `check` found. It is true only if every allowed size is proved valid."""

    def __bool__(self) -> bool:
        return self.verdict == "valid"

    @property
    def verdict(self) -> str:
        """`valid`, `invalid` or `undecided`."""
        return str(self.report["verdict"])

    @property
    def counterexample(self) -> dict[str, int] | None:
        return self.report.get("counterexample")

    @property
    def nearest(self) -> dict[str, int] | None:
        """A valid size near the counter-example."""
        return self.report.get("nearest")

    @property
    def relations(self) -> tuple[Requirement, ...]:
        """What must hold among several symbols, besides each symbol's `valid`."""
        return tuple(Requirement(each["condition"], each["node"], each["reason"]) for each in self.report["relations"])

    @property
    def flags(self) -> str | None:
        """What `emit` asked for."""
        return self.report.get("flags")


class Explanation(Result):
    """`str()` gives the explanation in words, and `dot` is the same for Graphviz."""

    def __init__(self, report: _core.Report, dot: str) -> None:
        super().__init__(report)
        self.dot = dot


class Specialized(Result):
    """`gears` has one static model for each gear, in the order given."""

    def __init__(self, specialized: _core.Specialized, single_file: bool) -> None:
        super().__init__(specialized.report)
        self._specialized = specialized
        self._single_file = single_file
        self.gears = tuple(map(ModelResult, specialized.gears))
        for gear in self.gears:
            gear._lock = self._lock  # `save` uses their reports too.

    @property
    def cache(self) -> dict[str, str]:
        """With `fixed_cache`, each cache output and the input that it feeds."""
        return dict(self.report.get("cache", {}))

    @property
    def sizes(self) -> tuple[dict[str, int], ...]:
        """Those of each gear."""
        return tuple(gear["sizes"] for gear in self.report["gears"])

    @property
    def flags(self) -> str | None:
        """What `emit` asked for."""
        return self.report.get("flags")

    def save(self, path: FilePath) -> list[Path]:
        """Writes `gear-0.onnx` and so on into a folder or, with `single_file`, one model. Returns the files."""
        with self._lock:
            if not self._single_file:
                return list(map(Path, self._specialized.save(path_text(path))))
            self._report.save(path_text(path), False)
            return [Path(path)]


class Layout(ModelResult):
    """Each tensor has its device view. The model to write is built when it is first asked for."""

    def __init__(self, report: _core.Report, build: Callable[[], _core.DeviceBuild]) -> None:
        super().__init__(report)
        self._build = build

    @cached_property
    def _model(self) -> _core.Model:
        build = self._build()
        Result(build.report)._raise_if_failed()
        if build.model is None:
            raise InputError("there is no device model to write")
        return build.model

    def save(self, path: FilePath) -> None:
        self._model.save(path_text(path))

    def to_bytes(self) -> bytes:
        return self._model.to_bytes()


class Plan(Result):
    """Memory that serves every allowed size. `report["plan"]` has the order and the offsets."""

    @property
    def arena_bytes(self) -> int:
        return int(self.report["plan"]["arena_bytes"])

    @property
    def lower_bound_bytes(self) -> int:
        return int(self.report["plan"]["lower_bound_bytes"])

    @property
    def total_bytes(self) -> int:
        """The arena, weights, variables and inputs together."""
        return int(self.report["plan"]["total_bytes"])


class SavedPlan(Result):
    """The head of TensorFlow Lite Micro's arena. `report["plan"]` has the order and the offsets."""

    @property
    def arena_bytes(self) -> int:
        """For the model as it was written."""
        return int(self.report["plan"]["arena_bytes"])

    @property
    def runtime_bytes(self) -> int:
        """Under the runtime's own planner."""
        return int(self.report["plan"]["runtime_bytes"])

    @property
    def is_written(self) -> bool:
        """False if nothing was gained, so that the model was written without a plan."""
        return bool(self.report["plan"]["is_written"])
