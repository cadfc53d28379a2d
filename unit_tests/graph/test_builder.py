import networkx as nx
import numpy as np
import pytest

from mo import ops
from mo.core import dim as dims
from mo.core.dtype import f32, i8, i64
from mo.core.errors import InternalError
from mo.core.shape import TensorType
from mo.core.tensor import LazyTensor
from mo.graph.builder import building
from mo.graph.check import check
from mo.graph.context import Context
from mo.graph.graph import Graph
from mo.options.conversion import Options
from mo.rewrite.driver import rewrite
from mo.rewrite.rule import rule
from unit_tests.support import normal


@pytest.fixture
def builder():
    with building(Graph(Context(Options()))) as builder:
        yield builder


@pytest.fixture
def x(builder):
    return builder.parameter(TensorType(f32, (dims.unknown("n"), dims.nominal(8), 4)), "x")


def types_in(graph):
    return [node.op.type for node in graph.nodes() if node.inputs]


def test_equal_operations_are_one_node(x):
    assert x * 2 is 2.0 * x
    assert ops.elu(x, alpha=0.0) is not ops.elu(x, alpha=-0.0)
    assert ops.const(0.0) is not ops.const(-0.0)


def test_python_numbers_take_the_type_of_their_peer(x):
    assert (x + 1).inputs[1].dtype is f32
    assert ops.transpose(x, [1, 0, 2]).inputs[1].dtype is i64
    with pytest.raises(ValueError, match="does not fit"):
        ops.shape_of(x) * 0.5


def test_only_sizes_that_can_never_change_become_constants(x):
    shape = ops.shape_of(x)
    batch, height, width = (ops.gather(shape, axis, 0) for axis in range(3))
    assert (width * 2).scalar() == 8
    assert not height.is_constant and (height * 2).ints() == [16]
    assert (batch * 2).ints() is None and (batch * 2).elements() == [2 * x.shape[0]]
    assert ops.equal(batch, -1).scalar() is False


def test_static_sizes_are_followed_through_floats(x):
    scaled = ops.cast(ops.floor(ops.cast(ops.size_of(x, 1), f32) * 1.6), i64)
    assert not scaled.is_constant and scaled.ints() == [12]


def test_large_folds_are_lazy_and_folds_that_enlarge_are_left(builder):
    weight = normal(300, 200)
    scaled = ops.transpose(ops.const(weight) * normal(200), [1, 0])
    assert isinstance(scaled.tensor, LazyTensor)
    np.testing.assert_array_equal(scaled.tensor.array(), (weight * normal(200)).T)
    assert not ops.filled(1, [1000, 1000], f32).is_constant
    assert not ops.cast(ops.const(np.ones(10_000), i8), f32).is_constant


def test_a_long_chain_of_lazy_folds_is_cut_short(builder):
    value = ops.const(normal(5000))
    for _ in range(2000):
        value = value + value
    builder.result(value)
    builder.graph.erase_dead()
    assert max(value.tensor.cost for node in builder.graph.nodes() for value in node.outputs if value.tensor) < 100


def test_a_rewrite_hands_over_names_and_its_consumers_merge(builder, x):
    @rule(ops.negative)
    def cancel(node):
        inner = node.inputs[0]
        return inner.inputs[0] if inner.op is ops.negative else None

    twice = ops.negative(-x)
    twice.names.append("twice")
    builder.result(ops.relu(twice) + ops.relu(x))
    rewrite(builder.graph, [cancel])
    check(builder.graph)
    assert types_in(builder.graph) == ["ReLU", "Add", "Result"]
    assert x.names == ["twice"]


def test_what_a_declining_rule_built_is_erased(builder, x):
    @rule(ops.relu)
    def decline(node):
        ops.exp(node.inputs[0] + 1)

    builder.result(ops.relu(x))
    rewrite(builder.graph, [decline])
    check(builder.graph)
    assert x.sole_use


def test_rules_that_undo_each_other_are_named(builder, x):
    @rule(ops.relu, ops.exp)
    def flip(node):
        return (ops.exp if node.op is ops.relu else ops.relu)(node.inputs[0])

    builder.result(ops.relu(x))
    with pytest.raises(InternalError, match="flip"):
        rewrite(builder.graph, [flip])


def test_only_the_constant_that_was_made_exact_is_so(x):
    exact, plain = (x * constant for constant in (ops.exact_const(normal(4)), ops.const(normal(4) + 1)))
    assert ops.is_exact_const(exact.inputs[1])
    assert not ops.is_exact_const(plain.inputs[1])
    assert not ops.is_exact_const(ops.const(normal(4) + 2))


def test_a_constant_stays_exact_in_a_body_and_when_merged(builder, x):
    plain = (x + normal(4)).inputs[1]
    assert (x * ops.exact_const(normal(4))).inputs[1] is plain
    assert ops.is_exact_const(plain)
    with building(Graph(builder.graph.context, builder.graph)):
        assert ops.is_exact_const((x - plain).inputs[1])


def test_a_rule_waits_for_the_operation_that_it_needs(builder, x):
    seen = []

    @rule(ops.relu, needs=[ops.sin])
    def look(node):
        seen.append(node)

    @rule(ops.cos)
    def shift_phase(node):
        return ops.sin(node.inputs[0] + np.pi / 2)

    builder.result(ops.cos(early := ops.relu(x)))
    rewrite(builder.graph, [look])
    assert not seen
    rewrite(builder.graph, [look, shift_phase])
    assert seen == [early.node]


def test_a_rule_waits_for_the_element_type_that_it_needs(builder, x):
    seen = []

    @rule(ops.relu, needs=[i8])
    def look(node):
        seen.append(node)

    builder.result(y := ops.relu(x))
    rewrite(builder.graph, [look])
    assert not seen
    builder.result(ops.cast(y, i8))
    rewrite(builder.graph, [look])
    assert seen == [y.node]


def test_networkx_can_walk_the_graph_both_ways(builder, x):
    square = x * x
    end = builder.result(square + x)
    network = builder.graph.network
    assert list(nx.topological_sort(network)) == builder.graph.nodes()
    assert list(network.in_edges(square.node, keys=True)) == [(x.node, square.node, 0), (x.node, square.node, 1)]
    assert nx.ancestors(network, end) == set(builder.graph.nodes()) - {end}


def test_a_cycle_is_reported(builder, x):
    first = ops.relu(x)
    builder.result(second := ops.sin(first))
    builder.graph.set_input(first.node, 0, second)
    with pytest.raises(InternalError, match="cycle"):
        builder.graph.nodes()
