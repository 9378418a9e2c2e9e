"""The rules of docs/architecture.md that the layers in pyproject.toml cannot state."""

import ast
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

import metaround

PACKAGE = Path(metaround.__file__).parent
TREES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): (
        ast.parse(path.read_text(encoding="utf-8"))
    )
    for path in sorted(PACKAGE.rglob("*.py"))
}


def imports_of(tree, modules):
    """Those of `modules` that are imported anywhere: at the top, late, or only for types."""
    found = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            found.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "A relative import would escape this test."
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                found.add(inner if inner in modules else node.module)
    return found & set(modules)


def order_of(trees):
    graph = {name: imports_of(tree, trees) for name, tree in trees.items()}
    return list(TopologicalSorter(graph).static_order())


def test_no_module_imports_itself_in_a_circle():
    assert sorted(order_of(TREES)) == sorted(TREES)


@pytest.mark.parametrize(
    "way_back", ["def late():\n    import p.a", "if TYPE_CHECKING:\n    from p.a import A"]
)
def test_a_circle_through_a_late_import_would_be_noticed(way_back):
    with pytest.raises(CycleError):
        order_of({"p.a": ast.parse("from p import b"), "p.b": ast.parse(way_back)})


def test_no_verb_or_algorithm_knows_a_particular_problem():
    general = {"api", "backtests", "checks", "lottery", "online", "rounding"}
    problems = [name for name in TREES if name.startswith("metaround.problems")]
    knowing = {
        name: known
        for name, tree in TREES.items()
        if general & set(name.split(".")[1:2]) and (known := imports_of(tree, problems))
    }
    assert knowing == {}


def reflects(node):
    if isinstance(node, ast.Import):
        return any(alias.name == "inspect" for alias in node.names)
    if isinstance(node, ast.ImportFrom):
        return node.module == "inspect" or any(a.name == "get_type_hints" for a in node.names)
    if isinstance(node, ast.Attribute):
        return node.attr in ("__module__", "__mro__", "__subclasses__", "__bases__")
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
        return node.func.id == "vars"
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Is | ast.IsNot):
        return isinstance(node.left, ast.Attribute) and ast.unparse(node.left).startswith("type(")
    return False


def test_abilities_are_declared_and_not_found_by_reflection():
    """Only the kernel cache looks at code, as it must know what a kernel was compiled from."""
    found = [
        f"{name}:{node.lineno}"
        for name, tree in TREES.items()
        if not name.startswith("metaround.jit")
        for node in ast.walk(tree)
        if reflects(node)
    ]
    assert found == []
