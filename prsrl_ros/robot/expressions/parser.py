"""From an expression's text to its tree.

Python's parser reads the text, and nothing is ever run: the few kinds of syntax that are named
here become nodes, and any other is refused.
"""

import ast
import math
import operator
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from prsrl_ros.errors import InputError, unknown
from prsrl_ros.robot.expressions import tree
from prsrl_ros.robot.expressions.functions import FUNCTIONS, REDUCTIONS, Function, NamedFrame
from prsrl_ros.robot.expressions.scope import Scope
from prsrl_ros.robot.expressions.tree import Call, Choice, Constant, Expression, Node, Read
from prsrl_ros.robot.fields import PATH_PATTERN, Field
from prsrl_ros.robot.frames import frame_name
from prsrl_ros.robot.geometry import ANGLES, Pose
from prsrl_ros.robot.section import Section
from prsrl_ros.robot.signals import Input, Kind, Signal

MAX_CHARACTERS = 2000
MAX_DEPTH = 64

_MARK = "þ"  # in the name that stands for a path, as no name of a user's can have it
_QUOTED = r"""'[^'\\]*'|"[^"\\]*\""""
_TOKENS = re.compile(rf"{_QUOTED}|(?<![\w.])({PATH_PATTERN})|([^ -~]|[#\\])", re.ASCII)
_SPAN = re.compile(r"(.*)\[\s*(-?\d{1,9})?\s*:\s*(-?\d{1,9})?\s*\]")
_ARITHMETIC: dict[type, tuple[str, Callable[[Any, Any], Any]]] = {
    ast.Add: ("+", operator.add),
    ast.Sub: ("-", operator.sub),
    ast.Mult: ("*", operator.mul),
    ast.Div: ("/", operator.truediv),
    ast.Mod: ("%", operator.mod),
    ast.Pow: ("**", np.power),
}
_COMPARISONS: dict[type, tuple[str, Callable[[Any, Any], Any]]] = {
    ast.Lt: ("<", operator.lt),
    ast.LtE: ("<=", operator.le),
    ast.Gt: (">", operator.gt),
    ast.GtE: (">=", operator.ge),
    ast.Eq: ("==", operator.eq),
    ast.NotEq: ("!=", operator.ne),
}
_NUMERIC = (Kind.NUMBER, Kind.ARRAY)


class Vocabulary:
    """The names that one config's expressions may use, and all that those read."""

    def __init__(self, inputs: Mapping[str, Input]) -> None:
        self.inputs = inputs
        self.names: dict[str, Node] = {
            name: _number(value) for name, value in (("pi", math.pi), ("true", 1), ("false", 0))
        }
        self.signals: dict[Signal, int] = {}
        self.tracks: dict[str, int] = {}
        self.names_frames = False  # whether a frame is named, so that transforms are needed

    @classmethod
    def of_state(cls, names: Sequence[str]) -> "Vocabulary":
        """For expressions of a state alone, wherever that comes from."""
        vocabulary, source = cls({}), Expression(_number(0))
        vocabulary.names |= {n: tree.State(n, index=i, source=source) for i, n in enumerate(names)}
        return vocabulary

    def parse(self, section: Section, key: str) -> Expression:
        text = section.text(key)
        try:
            return Expression(_Parser(self, text).root())
        except InputError as error:
            raise InputError(f"{section.path}.{key}: {error}") from None

    def add_constants(self, section: Section) -> None:
        for name in section.names():
            root = self.parse(section, name).root
            if not isinstance(root, Constant):
                raise section.error(name, "must be a number, or be computed from numbers alone")
            self.names[name] = root

    def add_state(self, name: str, index: int, source: Expression) -> None:
        if name != "pi" and isinstance(self.names.get(name), Constant):
            raise InputError(f"robot.state.{name} has the name of a constant")
        self.names[name] = tree.State(name, angle=source.root.angle, index=index, source=source)

    def add_actions(self, names: Sequence[str]) -> None:
        """One that shares its name with a state entry or a constant takes a prefix."""
        for index, name in enumerate(names):
            name = f"action_{name}" if name in self.names else name
            self.names[name] = tree.Action(name, index=index)


class _Parser:
    def __init__(self, vocabulary: Vocabulary, text: str) -> None:
        self._vocabulary = vocabulary
        self._text = text
        self._paths: list[str] = []
        self._depth = 0

    def root(self) -> Node:
        if len(self._text) > MAX_CHARACTERS:
            raise InputError(f"an expression can have at most {MAX_CHARACTERS:,} characters")
        source = _TOKENS.sub(self._set_aside, " ".join(self._text.split()))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                syntax = ast.parse(source, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            cause = error.msg if isinstance(error, SyntaxError) else "it nests too deeply"
            raise InputError(f"cannot read '{self._text}': {cause.partition('. ')[0]}") from None
        return self._node(syntax, Kind.NUMBER)

    def _set_aside(self, token: re.Match[str]) -> str:
        """Paths have a grammar of their own, in which a joint's name needs no quotes."""
        if stray := token.groups()[-1]:
            raise InputError(f"'{self._text}' has the character {stray!r}, which means nothing")
        if not token[1] or not re.search(r"[.\[]", token[1]):
            return token[0]
        self._paths.append(token[1])
        return f"{_MARK}{len(self._paths) - 1}{_MARK}"

    def _written(self, syntax: ast.AST) -> str:
        text = ast.unparse(syntax)
        return re.sub(rf"{_MARK}(\d+){_MARK}", lambda mark: self._paths[int(mark[1])], text)

    def _node(self, syntax: ast.expr, kind: Kind) -> Node:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise InputError(f"an expression can nest or chain at most {MAX_DEPTH} operations")
        node = self._by_syntax(syntax, kind)
        self._depth -= 1
        return node

    def _by_syntax(self, syntax: ast.expr, kind: Kind) -> Node:
        match syntax:
            case ast.Name():
                return self._name(self._written(syntax), kind)
            case ast.Call(func=ast.Name(), keywords=[]):
                return self._call(self._written(syntax.func), syntax.args, kind)
            case ast.Constant(value=str(name)) if kind is Kind.POSE:
                if not re.fullmatch(r"[^\s{}]+", frame_name(name)):
                    raise InputError(f"{name!r} is not the name of a frame")
                self._vocabulary.names_frames = True
                return Constant(repr(frame_name(name)), value=NamedFrame(frame_name(name)))
        if kind not in _NUMERIC:
            raise InputError(f"{self._brief(syntax)} stands where {kind.value} is needed")
        return self._arithmetic(syntax, partial(self._node, kind=kind))

    def _arithmetic(self, syntax: ast.expr, node: Callable[[ast.expr], Node]) -> Node:
        match syntax:
            case ast.Constant(value=int(value) | float(value)):
                return _number(value)
            case ast.UnaryOp(op=ast.UAdd()):
                return node(syntax.operand)
            case ast.UnaryOp(op=ast.USub()):
                operand = node(syntax.operand)
                return _computed("(-{})", operator.neg, operand, angle=operand.angle)
            case ast.UnaryOp(op=ast.Not()):
                return _compared(ast.Eq, node(syntax.operand), _number(0))
            case ast.BinOp(op=ast.BitXor()):
                raise InputError("write a power as a ** b, not with ^")
            case ast.BinOp() if type(syntax.op) in _ARITHMETIC:
                sign, compute = _ARITHMETIC[type(syntax.op)]
                return _computed(f"({{}} {sign} {{}})", compute, *map(node, _sides(syntax)))
            case ast.Compare() if all(type(op) in _COMPARISONS for op in syntax.ops):
                terms = [syntax.left, *syntax.comparators]
                if len(terms) > 3 or (len(terms) == 3 and _compares(terms[1])):
                    raise InputError("join several comparisons with 'and'")
                sides = list(map(node, terms))
                return reduce(_both, map(_compared, map(type, syntax.ops), sides, sides[1:]))
            case ast.BoolOp() if len(syntax.values) + self._depth <= MAX_DEPTH:
                self._depth += len(syntax.values)
                operands = list(map(node, syntax.values))
                self._depth -= len(syntax.values)
                return reduce(_both if isinstance(syntax.op, ast.And) else _either, operands)
            case ast.IfExp():
                parts = tuple(map(node, (syntax.body, syntax.test, syntax.orelse)))
                return Choice("({} if {} else {})", parts)
            case ast.Attribute(value=ast.Call(func=ast.Name(id=name)), attr="x" | "y" | "z"):
                gives = FUNCTIONS[name].gives if name in FUNCTIONS else Kind.NUMBER
                whole = self._node(syntax.value, Kind.POSE if gives in _NUMERIC else gives)
                compute = partial(_coordinate, "xyz".index(syntax.attr))
                return Call(f"{{}}.{syntax.attr}", (whole,), compute=compute)
        raise InputError(f"{self._brief(syntax)} is not something that an expression can hold")

    def _brief(self, syntax: ast.expr) -> str:
        """The whole text where the part is too deep to write out."""
        small = sum(1 for _ in ast.walk(syntax)) < MAX_DEPTH
        return self._written(syntax) if small else f"a part of '{self._text}'"

    def _name(self, text: str, kind: Kind, angle: str = "") -> Node:
        vocabulary = self._vocabulary
        if kind in _NUMERIC and not angle and text in vocabulary.names:
            return vocabulary.names[text]
        span = None
        if sliced := _SPAN.fullmatch(text):
            text, start, stop = sliced.groups()
            span = (int(start) if start else None, int(stop) if stop else None)
            if kind is not Kind.ARRAY:
                raise InputError(f"the slice {sliced[0]} must be inside {_either_of(REDUCTIONS)}")
        (name, index), *steps = Field.parse("a field", text).steps
        if name not in vocabulary.inputs:
            if steps or kind not in _NUMERIC:
                raise unknown("input", name, vocabulary.inputs)
            raise unknown("name", text, [*vocabulary.names, *vocabulary.inputs])
        if index is not None or (not steps and kind in _NUMERIC):
            raise InputError(f"{text} must name a field of the input, such as {name}.data")
        signal = Signal(vocabulary.inputs[name], Field(tuple(steps), angle), kind, span)
        slot = vocabulary.signals.setdefault(signal, len(vocabulary.signals))
        return Read("", angle=bool(angle), signal=signal, slot=slot)

    def _call(self, name: str, arguments: list[ast.expr], kind: Kind) -> Node:
        if name not in (known := (*FUNCTIONS, *REDUCTIONS, "rate")):
            raise unknown("function", name, known)
        gives = FUNCTIONS[name].gives if name in FUNCTIONS else Kind.NUMBER
        as_array = kind is Kind.ARRAY and gives is Kind.VECTOR
        if gives is not (Kind.NUMBER if kind in _NUMERIC else kind) and not as_array:
            hint = ": add .x, .y or .z" if kind in _NUMERIC else ""
            raise InputError(f"{name} gives {gives.value} where {kind.value} is needed{hint}")
        if name == "rate":
            return self._rate(arguments)
        if name in REDUCTIONS:
            return self._reduction(name, arguments, kind)
        match arguments:
            case [ast.Name() as path] if name in ANGLES and _MARK in path.id:
                return self._name(self._written(path), Kind.NUMBER, name)
        call = self._function(name, FUNCTIONS[name], arguments, kind)
        return Call("{}", (call,), compute=_coordinates) if as_array else call

    def _function(
        self, name: str, function: Function, arguments: list[ast.expr], kind: Kind
    ) -> Node:
        takes = function.takes
        if len(arguments) not in (len(takes), len(takes) - function.optional):
            raise InputError(f"{name} takes {', '.join(wanted.value for wanted in takes)}")
        kinds = [kind] * len(takes) if function.elementwise else takes
        parts = tuple(map(self._node, arguments, kinds))
        form = _form(name, len(parts))
        if function.elementwise:
            return _computed(form, function.compute, *parts, angle=function.angle)
        track, tracks = None, self._vocabulary.tracks
        if function.tracked:
            track = tracks.setdefault(f"{parts[0]} {parts[1]}", len(tracks))
        compute, framed = function.compute, function.framed
        return Call(form, parts, function.angle, compute=compute, framed=framed, track=track)

    def _reduction(self, name: str, arguments: list[ast.expr], kind: Kind) -> Node:
        of_array, of_numbers = REDUCTIONS[name]
        if len(arguments) > 1:
            parts = (self._node(argument, kind) for argument in arguments)
            return _computed(_form(name, len(arguments)), of_numbers, *parts)
        array = self._node(arguments[0], Kind.ARRAY) if arguments else _number(0)
        if not any(map(_is_array, array.walk())):
            raise InputError(f"{name} takes an input's array, or several numbers")
        return Call(_form(name, 1), (array,), compute=of_array)

    def _rate(self, arguments: list[ast.expr]) -> Node:
        parts = tuple(self._node(argument, Kind.NUMBER) for argument in arguments)
        smoothing = parts[1] if len(parts) == 2 else _number(0)
        if len(parts) not in (1, 2) or not isinstance(smoothing, Constant) or smoothing.value < 0:
            raise InputError("rate takes a number, and optionally the seconds to smooth it over")
        of = Expression(parts[0])
        return tree.Rate(_form("rate", len(parts)), parts, of=of, smoothing_sec=smoothing.value)


def _number(value: float) -> Constant:
    if not abs(value) < 1e300:
        raise InputError("a number in it is too large")
    return Constant(repr(float(value)), value=float(value))


def _computed(form: str, compute: Callable[..., Any], *parts: Node, angle: bool = False) -> Node:
    """What depends on numbers alone is computed now, so that its errors come early."""
    call = Call(form, parts, angle, compute=compute)
    if not all(isinstance(part, Constant) for part in parts):
        return call
    with np.errstate(all="raise", under="ignore"):
        return _number(call(Scope()))


def _compared(comparison: type, left: Node, right: Node) -> Node:
    sign, compare = _COMPARISONS[comparison]
    return _computed(f"({{}} {sign} {{}})", partial(_as_number, compare), left, right)


def _both(first: Node, second: Node) -> Node:
    return Choice("({1} and {0})", (_compared(ast.NotEq, second, _number(0)), first, _number(0)))


def _either(first: Node, second: Node) -> Node:
    return Choice("({1} or {2})", (_number(1), first, _compared(ast.NotEq, second, _number(0))))


def _compares(syntax: ast.expr) -> bool:
    """The middle of `a < b < c` is evaluated twice, so nesting those would double the work."""
    return any(isinstance(inner, ast.Compare) for inner in ast.walk(syntax))


def _sides(syntax: ast.BinOp) -> tuple[ast.expr, ast.expr]:
    return syntax.left, syntax.right


def _as_number(compare: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    return compare(left, right) * 1.0


def _coordinate(axis: int, pose: Pose) -> float:
    return pose.position[axis]


def _coordinates(vector: Pose) -> Any:
    return np.array(vector.position)


def _is_array(node: Node) -> bool:
    if isinstance(node, Read):
        return node.signal.kind is Kind.ARRAY
    return isinstance(node, Call) and node.compute is _coordinates


def _form(name: str, count: int) -> str:
    return f"{name}({', '.join(['{}'] * count)})"


def _either_of(names: Mapping[str, object]) -> str:
    *others, last = names
    return f"{', '.join(others)} or {last}"
