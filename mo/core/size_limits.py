"""How large dynamic sizes can get, given that no tensor has 2**31 elements.

A length in a tensor of 768 features stays below 2**22. That of a waveform may be anything.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable

from mo.core import dim as dims
from mo.core.dim import Atom, Dim, Sym
from mo.core.shape import Shape

MAX_COUNT = 2**31 - 1
MAX_RESHAPED = 2**22  # a fixed size is taken to be this much, so that the IR can be reshaped


class SizeLimits:
    """From the shapes in a graph, and from those around it if it is a body."""

    def __init__(self, shapes: Iterable[Shape], outer: SizeLimits | None = None, longest: int = MAX_COUNT) -> None:
        self._stated: dict[Sym, float] = dict(outer._stated) if outer else {}
        self._atoms: dict[Atom, float] = dict(outer._atoms) if outer else {}
        self._found: dict[Sym, float] = {}
        for shape in shapes:
            room = MAX_COUNT // math.prod(int(size) or 1 for size in shape if isinstance(size, int))
            for size, times in Counter(size for size in shape if isinstance(size, Sym)).items():
                self._limit(size, min(int(room ** (1 / times)), longest))

    def of_size(self, size: Dim) -> float:
        """The greatest length of an axis."""
        return min(self.of_number(size), MAX_COUNT) if isinstance(size, Sym) else self.of_number(size)

    def of_number(self, number: Dim) -> float:
        """The greatest value of any formula of sizes."""
        if not isinstance(number, Sym):
            return number if dims.is_plain(number) else max(int(number), min(dims.bounds(number)[1], MAX_RESHAPED))
        if number not in self._found:
            most = sum(self._of_term(dims.factors(monomial), factor) for monomial, factor in dims.terms(number).items())
            self._found[number] = min(most, self._stated.get(number, math.inf))
        return self._found[number]

    def _of_term(self, atoms: list[Atom], factor: int) -> float:
        if any(atom.lower < 0 for atom in atoms):
            return math.inf
        limits = [self._of_atom(atom) for atom in atoms]
        return 0 if (atoms and factor < 0) or 0 in limits else factor * math.prod(limits)

    def _of_atom(self, atom: Atom) -> float:
        if atom.nominal is not None:
            return max(atom.nominal, min(atom.upper, MAX_RESHAPED))
        most = min(self._atoms.get(atom, math.inf), atom.upper)
        parts = [self.of_number(operand) for operand in atom.operands]
        if atom.kind == "div" and parts:
            return min(most, parts[0] / max(dims.bounds(atom.operands[1])[0], 1))
        if atom.kind in ("min", "max", "broadcast") and parts:
            return min(most, min(parts) if atom.kind == "min" else max(parts))
        return most

    def _limit(self, size: Dim, most: float) -> None:
        """What bounds a sum of products bounds its factors. One that is 0 does not excuse the others."""
        if not isinstance(size, Sym) or most >= self._stated.get(size, math.inf):
            return
        self._stated[size] = most
        terms = [(dims.factors(monomial), factor) for monomial, factor in dims.terms(size).items()]
        if any(atom.lower < 0 or factor < 0 for atoms, factor in terms for atom in atoms):
            return
        most -= sum(factor for atoms, factor in terms if not atoms)
        for atoms, factor in terms:
            for atom in atoms:
                self._limit_atom(atom, most // factor)

    def _limit_atom(self, atom: Atom, most: float) -> None:
        self._atoms[atom] = min(most, self._atoms.get(atom, math.inf))
        if atom.kind == "div" and atom.operands and isinstance(divisor := atom.operands[1], int):
            self._limit(atom.operands[0], (most + 1) * int(divisor) - 1)
        for operand in atom.operands if atom.kind in ("max", "broadcast") else ():
            self._limit(operand, most)
