"""Random models of nested branches and loops over vectors whose sizes change."""

import random
from itertools import count

import numpy as np

from unit_tests.support import normal, parse

CONSTANTS = {"yes": True, "two": 2, "zero": [0], "one": [1], "six": [6], "all": [-1], "w": normal(3), "v": normal(2)}


class Program:
    def __init__(self, seed):
        self.random, self._numbers = random.Random(seed), count()
        self.size = self.random.choice(["3", "N"])
        self._keeps_sizes = self.random.random() < 0.3
        nodes, values = self._block(["x", "z"], ["n", "two"], ["c", "d"], depth=2, least_nested=1)
        results, copies = self._results(values[2:], 3)
        inputs = f"float[{self.size}] x, float[3] z, int64 n, bool c, bool d"
        self.text = f"g ({inputs}) => ({self._declared(results)}) {{ {nodes} {copies} }}"
        self.model = parse(self.text, **CONSTANTS)

    def feeds(self):
        pick = self.random.choice
        x = normal(3 if self.size == "3" else pick([1, 2, 3, 3, 5]), seed=next(self._numbers))
        choices = {"n": pick([0, 1, 2, 3, 3]), "c": pick([True, False]), "d": pick([True, False])}
        return {"x": x, "z": normal(3, seed=next(self._numbers))} | {name: np.array(a) for name, a in choices.items()}

    def _names(self, number):
        return [f"t{next(self._numbers)}" for _ in range(number)]

    @staticmethod
    def _declared(names):
        return ", ".join(f"float[?] {name}" for name in names)

    def _pick(self, values):
        return self.random.choice(values[-4:] + values[-4:] + values + ["w"])

    def _results(self, values, number):
        names = self._names(number)
        return names, " ".join(f"{name} = Identity({self._pick(values)})" for name in names)

    def _block(self, values, counts, conditions, depth, least_nested=0):
        nodes, values = [], list(values)
        for place in range(self.random.randint(least_nested, 3)):
            nests = place < least_nested or (depth and self.random.random() < 0.3)
            make = self.random.choice([self._loop, self._loop, self._branch]) if nests else self._plain
            text, new = make(values, counts, conditions, depth - 1)
            nodes.append(text)
            values += new
        return "\n".join(nodes), values

    def _plain(self, values, counts, *_):
        (y, h), a, b = self._names(2), self._pick(values), self._pick(values)
        choices = [
            f"{y} = Sin({a})",
            f"{h} = ReduceSum({b})  {y} = Sub({a}, {h})",
            f"{h} = Cast<to=1>({counts[-1]})  {y} = Add({a}, {h})",
            f"{h} = Unsqueeze({a}, zero)  {y} = Reshape({h}, all)",
        ]
        resizing = [
            f"{h} = Concat<axis=0>({a}, {b})  {y} = Slice({h}, zero, six)",
            f"{y} = Concat<axis=0>({a}, v)",
            f"{y} = Slice({a}, one, six)",
            f"{h} = Concat<axis=0>(v, {a})  {y}u, {y} = Split<num_outputs=2>({h})",
        ]
        return self.random.choice(choices + resizing * (not self._keeps_sizes)), [y]

    def _branch(self, values, counts, conditions, depth):
        outputs = self._names(self.random.randint(1, 3))

        def side():
            nodes, inner = self._block(values, counts, conditions, depth)
            results, copies = self._results(inner, len(outputs))
            return f"side () => ({self._declared(results)}) {{ {nodes} {copies} }}"

        condition = self.random.choice(conditions)
        return f"{', '.join(outputs)} = If({condition}) <then_branch = {side()}, else_branch = {side()}>", outputs

    def _loop(self, values, counts, conditions, depth):
        carried = self.random.randint(1, 3)
        outputs, states = self._names(carried), self._names(carried)
        number, going, on, early, row, rows = self._names(6)
        nodes, inner = self._block(values + states, [*counts, number], [*conditions, early], depth)
        results, copies = self._results(inner, carried)
        stacks = self.random.random() < 0.5
        body = f"""body (int64 {number}, bool {going}, {self._declared(states)})
            => (bool {on}, {self._declared(results)}{f", float {row}" * stacks}) {{
            {early} = Less({number}, two)  {on} = Identity({self.random.choice([going, going, early])})
            {nodes} {copies} {f"{row} = ReduceSum<keepdims=0>({self._pick(inner)})" * stacks} }}"""
        operands = [self.random.choice(counts), self.random.choice(["yes", "yes", *conditions])]
        operands += [self._pick(values) for _ in states]
        stacked = [rows] * stacks
        text = f"{', '.join(outputs + stacked)} = Loop({', '.join(operands)}) <body = {body}>"
        return text, outputs + stacked * (not self._keeps_sizes)
