"""Sizes, known or symbolic, and exact arithmetic on them.

A `Dim` is an `int` or a `Sym`: an integer polynomial over atoms, which stand for input sizes and for what
polynomials cannot say (floor division, minimum, maximum). `a == b` means "provably equal"; `a != b` only
means that nothing is proven.

The fixed size of a model input is a `Nominal`: an `int` in every respect, which also remembers its formula.
So shapes come out static, yet whatever follows from an input's size is not frozen into a constant, and
the IR can still be reshaped.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Hashable
from typing import Any, TypeAlias

# Past these, an expression becomes a new unknown, so that the cost of an operation is bounded.
_MAX_TERMS = 24
_MAX_DEPTH = 12

_serials = itertools.count()


class Atom:
    """An unknown integer within bounds: a free one, or `kind` applied to `operands`."""

    __slots__ = ("_hash", "_key", "depth", "kind", "lower", "nominal", "operands", "serial", "upper")

    def __init__(self, kind: str, operands: tuple[Dim, ...], lower: float, upper: float, nominal: int | None) -> None:
        self.kind = kind  # for a free atom, its label
        self.operands = operands
        self.lower, self.upper, self.nominal = lower, upper, nominal
        self.serial = next(_serials)
        self.depth: int = 1 + max((atom.depth for dim in operands for atom in atoms(dim)), default=0)
        formulas = map(formula, operands)
        unordered = kind in ("min", "max", "broadcast")
        self._key: Hashable = (kind, frozenset(formulas) if unordered else tuple(formulas))
        if not operands:
            self._key = self.serial
        self._hash = hash(self._key)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Atom) and self._key == other._key

    def __repr__(self) -> str:
        return f"{self.kind}({', '.join(map(str, self.operands))})" if self.operands else self.kind


Monomial: TypeAlias = frozenset[tuple[Atom, int]]  # atoms with their powers
Terms: TypeAlias = dict[Monomial, int]
_UNIT: Monomial = frozenset()


class Sym:
    """A size that is not known until the model runs."""

    __slots__ = ("_hash", "atom", "terms")

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self._hash = hash(frozenset(terms.items()))
        self.atom: Atom | None = None  # if it is nothing more, as most are
        if len(terms) == 1:
            ((monomial, factor),) = terms.items()
            if factor == len(monomial) == 1:
                ((atom, power),) = monomial
                self.atom = atom if power == 1 else None

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sym) and self._hash == other._hash and self.terms == other.terms

    def __add__(self, other: Dim) -> Dim:
        return _add(self, other)

    def __sub__(self, other: Dim) -> Dim:
        return _add(self, -other)

    def __rsub__(self, other: Dim) -> Dim:
        return _add(-self, other)

    def __mul__(self, other: Dim) -> Dim:
        return _multiply(self, other)

    def __neg__(self) -> Dim:
        return _multiply(self, -1)

    def __floordiv__(self, other: Dim) -> Dim:
        return _floor_divide(self, other)

    def __rfloordiv__(self, other: Dim) -> Dim:
        return _floor_divide(other, self)

    def __mod__(self, other: Dim) -> Dim:
        return _modulo(self, other)

    def __rmod__(self, other: Dim) -> Dim:
        return _modulo(other, self)

    __radd__ = __add__
    __rmul__ = __mul__

    def __repr__(self) -> str:
        def format_term(monomial: Monomial, factor: int) -> str:
            parts = [repr(atom) for atom in factors(monomial)]
            return "*".join(parts if factor == 1 and parts else [str(factor), *parts])

        return "+".join(format_term(*term) for term in self.terms.items()).replace("+-", "-")


Dim: TypeAlias = int | Sym


def _on_formula(function: Callable[[Dim, Dim], Dim]) -> Any:
    def method(self: Nominal, other: Any) -> Any:
        return function(self, other) if isinstance(other, (int, Sym)) else NotImplemented

    return method


class Nominal(int):
    """A size that is fixed in this IR, but would change if the model's inputs were reshaped."""

    formula: Sym

    __add__ = __radd__ = _on_formula(lambda a, b: _add(a, b))
    __sub__ = _on_formula(lambda a, b: _add(a, -b))
    __rsub__ = _on_formula(lambda a, b: _add(-a, b))
    __mul__ = __rmul__ = _on_formula(lambda a, b: _multiply(a, b))
    __floordiv__ = _on_formula(lambda a, b: _floor_divide(a, b))
    __rfloordiv__ = _on_formula(lambda a, b: _floor_divide(b, a))
    __mod__ = _on_formula(lambda a, b: _modulo(a, b))
    __rmod__ = _on_formula(lambda a, b: _modulo(b, a))

    def __neg__(self) -> Any:
        return _multiply(self, -1)


def unknown(label: str = "?", lower: float = 0, upper: float = math.inf) -> Dim:
    """A new size that equals no other."""
    return int(lower) if lower == upper else _of_atom(Atom(label, (), lower, upper, None))


def nominal(value: int, label: str = "?", lower: float = 0) -> Dim:
    """A new size that is `value` unless the IR is reshaped."""
    return _of_atom(Atom(label, (), lower, math.inf, int(value)))


def opaque(kind: str, operands: tuple[Dim, ...], lower: float, upper: float, exact: Callable[..., int]) -> Dim:
    """The function `exact`, named `kind`, of operands that are not all plain numbers."""
    if lower == upper:
        return int(lower)
    fixed = [int(dim) for dim in operands if isinstance(dim, int)]
    value = int(exact(*fixed)) if len(fixed) == len(operands) else None
    atom = Atom(kind, operands, lower, upper, value)
    return _of_atom(atom if atom.depth <= _MAX_DEPTH else Atom("?", (), lower, upper, value))


def formula(dim: Dim) -> Dim:
    """What `dim` is for inputs of any size."""
    return dim.formula if isinstance(dim, Nominal) else dim


def is_plain(dim: Dim) -> bool:
    """Whether `dim` is the same number whatever the inputs' sizes."""
    return not isinstance(dim, (Sym, Nominal))


def same(a: Dim, b: Dim) -> bool:
    """Whether two sizes are equal, and would stay so if the IR were reshaped."""
    return a is b or (a == b and (Nominal not in (type(a), type(b)) or formula(a) == formula(b)))


def terms(dim: Dim) -> Terms:
    dim = formula(dim)
    return dim.terms if isinstance(dim, Sym) else {_UNIT: int(dim)} if dim else {}


def factors(monomial: Monomial) -> list[Atom]:
    """The atoms of a product, repeated by their powers, in a stable order."""
    return sorted((atom for atom, power in monomial for _ in range(power)), key=lambda atom: atom.serial)


def atoms(dim: Dim) -> list[Atom]:
    return [atom for monomial in terms(dim) for atom, _ in monomial]


def label_of(dim: Dim) -> str | None:
    """The name that the model gives to a dynamic size."""
    atom = dim.atom if isinstance(dim, Sym) else None
    return atom.kind if atom and not atom.operands and atom.kind != "?" else None


def free_atoms(dim: Dim) -> set[Atom]:
    """Those that `dim` is computed from: the sizes of inputs and states, and those that depend on data."""
    inner = (free for atom in atoms(dim) for operand in atom.operands for free in free_atoms(operand))
    return {*(atom for atom in atoms(dim) if not atom.operands), *inner}


def as_atom(dim: Dim) -> Atom | None:
    """The atom that `dim` consists of, if it is nothing more."""
    dim = formula(dim)
    return dim.atom if isinstance(dim, Sym) else None


def bounds(dim: Dim) -> tuple[float, float]:
    """The least and greatest value, for inputs of any size."""
    if not isinstance(dim := formula(dim), Sym):
        return dim, dim
    if dim.atom:
        return dim.atom.lower, dim.atom.upper
    lower: float = 0
    upper: float = 0
    for monomial, factor in terms(dim).items():
        ends: list[float] = [factor]
        for atom in factors(monomial):
            ends = [a and b and a * b for a in (min(ends), max(ends)) for b in (atom.lower, atom.upper)]
        lower, upper = lower + min(ends), upper + max(ends)
    return lower, upper


def declared_bounds(dim: Dim) -> tuple[float, float]:
    """As `bounds`, unless the IR is reshaped."""
    return (dim, dim) if isinstance(dim, int) else bounds(dim)


def at_most(a: Dim, b: Dim) -> bool:
    """Whether `a <= b` is proven, for inputs of any size."""
    if a is b or bounds(a - b)[1] <= 0:
        return True
    least, greatest = as_atom(a), as_atom(b)
    return bool(
        (least and least.kind == "min" and any(same(dim, b) for dim in least.operands))
        or (greatest and greatest.kind == "max" and any(same(dim, a) for dim in greatest.operands))
    )


def minimum(a: Dim, b: Dim) -> Dim:
    return a if at_most(a, b) else b if at_most(b, a) else _extreme(min, a, b)


def maximum(a: Dim, b: Dim) -> Dim:
    return a if at_most(b, a) else b if at_most(a, b) else _extreme(max, a, b)


def _extreme(pick: Callable[..., Any], a: Dim, b: Dim) -> Dim:
    lower, upper = map(pick, bounds(a), bounds(b))
    return opaque(pick.__name__, (a, b), lower, upper, pick)


def ceil_divide(a: Dim, b: Dim) -> Dim:
    """Rounds up; `b` is positive."""
    return (a + (b - 1)) // b


def broadcast(a: Dim, b: Dim) -> Dim | None:
    """The size that two sizes broadcast to, or None if they cannot."""
    if a is b or (type(b) is int and b == 1):
        return a
    if (type(a) is int and a == 1) or (type(b) is int and a == b):
        return b
    if same(a, b):
        return a
    if isinstance(a, int) and isinstance(b, int) and a != b and a != 1 and b != 1:
        return None
    for this, other in ((a, b), (b, a)):
        if is_plain(this) or (isinstance(this, int) and isinstance(other, Sym)):
            return other if this == 1 else this
    members: dict[Dim, Dim] = {}
    for dim in (a, b):
        atom = as_atom(dim)
        for member in atom.operands if atom and atom.kind == "broadcast" else (dim,):
            members[formula(member)] = member
    lower, upper = min(bounds(a)[0], bounds(b)[0]), max(bounds(a)[1], bounds(b)[1])
    if len(members) > _MAX_TERMS:
        return _of_atom(Atom("?", (), lower, upper, _stretched(a, b) if isinstance(a, int) else None))
    return opaque("broadcast", tuple(members.values()), lower, upper, _stretched)


def _stretched(*sizes: Any) -> int:
    return next((int(size) for size in sizes if size != 1), 1)


def _of_atom(atom: Atom) -> Dim:
    return _of_terms({frozenset({(atom, 1)}): 1})


def _of_terms(parts: Terms) -> Dim:
    parts = {monomial: factor for monomial, factor in parts.items() if factor}
    if not any(parts):
        return parts.get(_UNIT, 0)
    symbol, value = Sym(parts), _nominal_value(parts)
    if len(parts) > _MAX_TERMS or any(power > _MAX_DEPTH for monomial in parts for _, power in monomial):
        return _of_atom(Atom("?", (), *bounds(symbol), value))
    if value is None:
        return symbol
    result = Nominal(value)
    result.formula = symbol
    return result


def _nominal_value(parts: Terms) -> int | None:
    total = 0
    for monomial, factor in parts.items():
        for atom, power in monomial:
            if atom.nominal is None:
                return None
            factor *= atom.nominal**power
        total += factor
    return total


def _add(a: Dim, b: Dim) -> Dim:
    if type(b) is int and b == 0:
        return a
    total = dict(terms(a))
    for monomial, factor in terms(b).items():
        total[monomial] = total.get(monomial, 0) + factor
    return _of_terms(total)


def _multiply(a: Dim, b: Dim) -> Dim:
    if type(b) is int and b == 1:
        return a
    total: Terms = {}
    for (left, left_factor), (right, right_factor) in itertools.product(terms(a).items(), terms(b).items()):
        monomial = _combine(left, right, 1)
        total[monomial] = total.get(monomial, 0) + left_factor * right_factor
    return _of_terms(total)


def _combine(left: Monomial, right: Monomial, sign: int) -> Monomial:
    """The product of two monomials, or with a negative `sign` their quotient."""
    if not right:
        return left
    powers = dict(left)
    for atom, power in right:
        powers[atom] = powers.get(atom, 0) + sign * power
    return frozenset(item for item in powers.items() if item[1])


def _exact_quotient(a: Dim, b: Dim) -> Dim | None:
    """Long division of polynomials; None if anything remains."""

    def order(monomial: Monomial) -> tuple[int, list[int]]:
        hashes = sorted(hash(atom) for atom in factors(monomial))
        return len(hashes), hashes

    divisor = terms(b)
    lead = max(divisor, key=order)
    quotient: Dim = 0
    for _ in range(_MAX_TERMS):
        if not (rest := terms(a)):
            return quotient
        top = max(rest, key=order) if len(divisor) > 1 else next(iter(rest))
        monomial = _combine(top, lead, -1)
        if rest[top] % divisor[lead] or any(power < 0 for _, power in monomial):
            return None
        step = _of_terms({monomial: rest[top] // divisor[lead]})
        quotient, a = quotient + step, a - step * b
    return None


def _floor_divide(a: Dim, b: Dim) -> Dim:
    if type(b) is int and b == 1:
        return a
    if b == 0:
        return unknown(lower=-math.inf)
    if is_plain(b):
        assert isinstance(b, int)
        return _divide_by_number(a, b) if b > 0 else _divide_by_number(-a, -b)
    if (quotient := _exact_quotient(a, b)) is not None:
        return quotient
    lower, upper = (0, bounds(a)[1]) if at_most(0, a) and at_most(0, b) else (-math.inf, math.inf)
    return opaque("div", (a, b), lower, upper, int.__floordiv__)


def _divide_by_number(a: Dim, divisor: int) -> Dim:
    """Takes out whatever divides evenly, so that equal quotients are spelled alike."""
    whole: Terms = {}
    rest: Terms = {}
    for monomial, factor in terms(a).items():
        if monomial and factor % divisor:
            rest[monomial] = factor
        else:
            whole[monomial], rest[monomial] = divmod(factor, divisor)
    common = math.gcd(divisor, *(factor for monomial, factor in rest.items() if monomial))
    divisor //= common
    remainder = _of_terms({monomial: factor // common for monomial, factor in rest.items()})
    if is_plain(remainder):
        return _of_terms(whole)
    offset = terms(remainder).get(_UNIT, 0)
    inner = as_atom(remainder - offset)
    if inner and inner.kind == "div" and is_plain(by := inner.operands[1]):  # (x//a + c)//b
        return _of_terms(whole) + (inner.operands[0] + offset * by) // (by * divisor)
    lower, upper = (end if math.isinf(end) else end // divisor for end in bounds(remainder))
    return _of_terms(whole) + opaque("div", (remainder, divisor), lower, upper, int.__floordiv__)


def _modulo(a: Dim, b: Dim) -> Dim:
    if b == 0:
        return unknown(lower=-math.inf)
    if is_plain(remainder := a - a // b * b):
        return remainder
    lower, upper = (0, bounds(b)[1] - 1) if at_most(0, b) else (-math.inf, math.inf)
    return opaque("mod", (a, b), lower, upper, int.__mod__)
