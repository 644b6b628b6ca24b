"""The layering that docs/architecture.md describes, held against the sources."""

import re
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FRONT_ENDS = {"formats", "ops"}
SOURCES = {
    path.relative_to(ROOT / "src").as_posix(): path.read_text(encoding="utf-8")
    for path in sorted((ROOT / "src").rglob("*"))
    if path.suffix in {".h", ".cpp"}
}


def first_column(page: str, pattern: str) -> list[str]:
    return re.findall(rf"^\| {pattern} \|", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.MULTILINE)


def folder_of(path: str) -> str:
    return path.partition("/")[0]


def matches(pattern: str) -> Iterator[tuple[str, str]]:
    """Each file's matches, outside comments."""
    for path, text in SOURCES.items():
        for found in re.findall(pattern, re.sub(r"(^|\s)//.*", "", text)):
            yield path, found


def test_a_folder_includes_only_those_above_it() -> None:
    order = first_column("architecture.md", r"`(\w+)/`")
    order = order[: order.index("cli") + 1]
    assert set(order) == {folder_of(path) for path in SOURCES}
    includes = list(matches(r'#include "(\w+)/'))
    assert includes
    upward = [(path, to) for path, to in includes if to in order and order.index(to) > order.index(folder_of(path))]
    assert upward == []


def test_only_front_ends_name_an_operator() -> None:
    operators = set(first_column("operators.md", r"`?(\w+)`?")) - {"Operator"}
    named = [(path, word) for path, word in matches(r'"(\w+)"') if word in operators]
    assert any(folder_of(path) in FRONT_ENDS for path, _ in named)
    assert [each for each in named if folder_of(each[0]) not in FRONT_ENDS and not is_target(each[0])] == []


def is_target(path: str) -> bool:
    """A built-in target lists operators as data, as a user's target file does."""
    return path == "device/builtin_targets.cpp"


def test_only_front_ends_know_which_framework_a_model_has() -> None:
    private_header = r'#include "(?:formats|ops)/(?!rules/|custom/)\w+/.*'
    comparison = r"[dD]ialect(?:->name)? *[=!]=.*|[=!]= *[&\w.>-]*[dD]ialect(?:->name)?(?![\w-])"
    found = list(matches(f"{private_header}|{comparison}"))
    assert any(folder_of(path) in FRONT_ENDS for path, _ in found)
    outside = [each for each in found if folder_of(each[0]) not in FRONT_ENDS]
    # This folder writes ONNX functions, for front ends that say `can_write_layouts`.
    assert [each for each in outside if not each[0].startswith("device/onnx/")] == []
