"""Noticing answers that call a library's version, or that take finite differences.

Only lines that run during marking count, so students can keep checks of their own in their files.
"""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

HARNESS = tuple(
    f"minigan.course.{name}" for name in ("exercise", "exercises", "worker", "shortcuts")
)
ALWAYS_ALLOWED = ("minigan.layers.base", "minigan.layers.initializers")
DIFFERENTIATORS = (
    *("torch", "jax", "tensorflow", "keras", "autograd", "numdifftools"),
    *("scipy.optimize", "scipy.differentiate"),
)
LARGEST_STEP = 0.01
MOST_FORWARDS = 20  # calls to a layer's own forward in one case; a gradient needs none


class Watch:
    def __init__(self, folder: Path, may_call: tuple[str, ...]) -> None:
        self.folder, self.allowed = str(folder), (*ALWAYS_ALLOWED, *may_call)
        self.lines: dict[str, set[int]] = defaultdict(set)
        self.found, self.forwards = "", 0

    @contextmanager
    def one_case(self) -> Iterator[None]:
        self.forwards, previous = 0, sys.gettrace()
        sys.settrace(self._on_call)
        try:
            yield
        finally:
            sys.settrace(previous)
        if self.forwards > MOST_FORWARDS:
            self.found = "It takes finite differences: it runs forward over and over."

    def shortcut(self) -> str:
        """A sentence on the shortcut that was taken, if any."""
        for file, ran in sorted(self.lines.items()):
            for line in sorted(ran & difference_quotients(Path(file).read_bytes())):
                where = f"line {line} of {Path(file).name}"
                return f"It takes finite differences: {where} divides by a small step."
        return self.found

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        if self._is_students(frame):
            if frame.f_code.co_name == "forward" and self._is_students(frame.f_back):
                self.forwards += 1
            return self._on_line
        module = _module(frame)
        if self.found or frame.f_code.co_name == "<module>":
            return None
        if _within(module, DIFFERENTIATORS):
            self.found = f"It calls {module.split('.')[0]}, where plain NumPy was asked for."
        elif _within(module, ("minigan",)) and not self._may_enter(frame):
            self.found = f"It calls minigan's own code ({module}) instead of doing the work."
        return None

    def _on_line(self, frame: FrameType, event: str, argument: Any) -> Any:
        self.lines[frame.f_code.co_filename].add(frame.f_lineno)
        return self._on_line

    def _may_enter(self, frame: FrameType) -> bool:
        if _within(_module(frame), self.allowed):
            return True
        caller = frame.f_back
        while caller and not (self._is_students(caller) or _within(_module(caller), ("minigan",))):
            caller = caller.f_back
        if caller is None or self._is_students(caller):
            return False
        # The library may call itself. The harness reaches it only through what the file defines.
        return _within(_module(frame), HARNESS) or not _within(_module(caller), HARNESS)

    def _is_students(self, frame: FrameType | None) -> bool:
        return frame is not None and frame.f_code.co_filename.startswith(self.folder)


def _module(frame: FrameType) -> str:
    spec = frame.f_globals.get("__spec__")  # the worker's __name__ is "__main__"
    return str(spec.name if spec else frame.f_globals.get("__name__"))


def _within(module: str, packages: tuple[str, ...]) -> bool:
    return any(module == package or module.startswith(package + ".") for package in packages)


def difference_quotients(source: bytes) -> set[int]:
    """The lines that divide by a small constant, as no exact gradient does."""
    tree, lines = ast.parse(source), set()
    everywhere = _bindings(tree)
    for function in ast.walk(tree):
        if isinstance(function, ast.FunctionDef | ast.Lambda):
            bindings = everywhere | _bindings(function)
            for node in ast.walk(function):
                if isinstance(node, ast.BinOp | ast.AugAssign):
                    right = node.right if isinstance(node, ast.BinOp) else node.value
                    if isinstance(node.op, ast.Div) and _is_small(right, bindings):
                        lines.add(node.lineno)
    return lines


def _bindings(scope: ast.AST) -> dict[str, list[ast.expr]]:
    """All that each name, or attribute such as `self.h`, is assigned or passed."""
    bound: dict[str, list[ast.expr]] = defaultdict(list)
    nodes = list(ast.walk(scope))
    takes = {n.name: [a.arg for a in n.args.args] for n in nodes if isinstance(n, ast.FunctionDef)}
    for node in nodes:
        pairs: Any = ()
        if isinstance(node, ast.Assign):
            for target in node.targets:
                names = getattr(target, "elts", [target])
                values = (
                    getattr(node.value, "elts", [node.value] * len(names))
                    if names != [target]
                    else [node.value]
                )
                pairs = [*pairs, *zip(map(ast.unparse, names), values, strict=False)]
        elif isinstance(node, ast.AnnAssign) and node.value:
            pairs = [(ast.unparse(node.target), node.value)]
        elif isinstance(node, ast.arguments):
            pairs = zip([a.arg for a in node.args][::-1], node.defaults[::-1], strict=False)
        elif (
            isinstance(node, ast.Call) and (name := ast.unparse(node.func).split(".")[-1]) in takes
        ):
            names = [argument for argument in takes[name] if argument != "self"]
            pairs = [
                *zip(names, node.args, strict=False),
                *((k.arg, k.value) for k in node.keywords),
            ]
        for name, value in pairs:
            bound[name.removeprefix("self.") if name else ""].append(value)
    return dict(bound)


def _is_small(node: ast.expr, bindings: dict[str, list[ast.expr]], depth: int = 6) -> bool:
    def small(*parts: ast.expr) -> list[bool]:
        return [depth > 0 and _is_small(part, bindings, depth - 1) for part in parts]

    match node:
        case ast.Constant(value=float(value)):
            return 0 < value <= LARGEST_STEP
        case ast.Name() | ast.Attribute():
            name = ast.unparse(node).removeprefix("self.")
            values = [v for v in bindings.get(name, []) if ast.unparse(v) != name]
            return bool(values) and all(small(*values[:8]))
        case ast.BinOp(op=ast.Mult()):
            return any(small(node.left, node.right))
        case ast.BinOp(op=ast.Add()):
            return all(small(node.left, node.right))
        case ast.BinOp(op=ast.Pow(), left=ast.Constant(), right=ast.UnaryOp(op=ast.USub())):
            return True
    return False
