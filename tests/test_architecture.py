import ast
import inspect

from helpers import ROOT

import capsrel

# Each part imports only from those before it.
ORDER = [
    *("errors", "extras", "limits", "records", "garbage", "files", "tensors", "tasks", "devices"),
    *("text", "readers", "data", "features", "kernels", "layers", "models", "scoring"),
    *("checkpoint", "inference", "checking", "report", "training"),
    *("experiments", "reproduction", "exporting", "cli", "__main__", "__init__"),
]


def imports():
    """(part, imported module) for every import that runs."""
    for path in (ROOT / "capsrel").rglob("*.py"):
        part = path.relative_to(ROOT / "capsrel").parts[0].removesuffix(".py")
        tree = ast.parse(path.read_text(encoding="utf-8"))
        tree.body = [n for n in tree.body if not ast.unparse(n).startswith("if TYPE_CHECKING")]
        for node in ast.walk(tree):
            if isinstance(node, ast.ImportFrom):
                yield from ((part, f"{node.module}.{alias.name}") for alias in node.names)
            elif isinstance(node, ast.Import):
                yield from ((part, alias.name) for alias in node.names)


def test_imports_point_one_way():
    for part, module in imports():
        package, used, *_ = [*module.split("."), ""]
        if package == "capsrel" and used in ORDER:
            assert ORDER.index(used) <= ORDER.index(part), f"{part} imports {module}"


def test_only_the_command_line_imports_click():
    assert {part for part, module in imports() if module.startswith("click")} == {"cli"}


def test_every_public_name_is_documented():
    manual = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    for name in capsrel.__all__:
        assert inspect.getdoc(getattr(capsrel, name))
        assert name in manual
