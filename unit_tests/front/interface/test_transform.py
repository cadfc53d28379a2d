import numpy as np
import pytest

from unit_tests.support import assert_same, normal, parse, run_onnxruntime

STATEFUL = "MakeStateful[param_res_names={'h':'next'}]"


def accumulator(shape="1,3"):
    return parse(f"g (float[{shape}] h, float[{shape}] x) => (next, y) {{ next = Add(h, x) y = Mul(next, h) }}")


def recurrent(op, gates, attributes="", initial="", **constants):
    body = f"y = {op} <hidden_size = 4 {attributes}> (x, w, r {initial})"
    weights = {"w": normal(1, 4 * gates, 3), "r": normal(1, 4 * gates, 4)}
    return parse(f"g (float[T,2,3] x) => (y) {{ {body} }}", **weights, **constants)


@pytest.mark.parametrize("shape", ["2,3", "N,3"])
def test_make_stateful_feeds_an_output_back(cli, shape):
    ir, h = cli(accumulator(shape), "--transform", STATEFUL), np.zeros((2, 3), "f")
    assert [state.name for state in ir.request.query_state()] == ["hnext"]
    for seed in range(3):
        x = normal(2, 3, seed=seed)
        assert_same(ir(x=x), [(h + x) * h])
        h = h + x
    ir.request.reset_state()
    assert_same(ir(x=x), [0 * x])


def test_a_cache_starts_empty_and_grows(cli):
    text = "g (float[B,P,2] h, float[B,S,2] x) => (y, next) { next = Concat <axis = 1> (h, x) y = Neg(next) }"
    ir, x = cli(parse(text), "--transform", STATEFUL), normal(3, 5, 2)
    assert_same(ir(x=x[:, :2]), [-x[:, :2]])
    assert_same(ir(x=x[:, 2:]), [-x])


@pytest.mark.parametrize("sizes", ["?,?", "A,B"])
def test_an_open_size_that_does_not_grow_is_that_of_the_result(cli, sizes):
    ir = cli(
        parse(f"g (float[{sizes}] h, float[?,3] x) => (next, y) {{ next = Add(h, x) y = Neg(next) }}"),
        "--transform",
        STATEFUL,
    )
    x = normal(1, 3)
    assert_same([*ir(x=x), *ir(x=x)], [-x, -2 * x])


def test_a_state_that_is_joined_to_features_has_the_width_that_the_weights_leave(cli):
    text = "g (float[B,H] h, float[B,4] x) => (next, y) { c = Concat<axis=1>(h, x) next = MatMul(c, w) y = Neg(next) }"
    ir, x = cli(parse(text, w=(w := normal(7, 3))), "--transform", STATEFUL), normal(2, 4)
    assert_same([*ir(x=x), *ir(x=x)], [-x @ w[3:], -np.hstack([x @ w[3:], x]) @ w])


def test_a_state_whose_first_size_nothing_tells_is_refused(cli):
    model = parse("g (float[?] h, float[1] x) => (next, y) { next = Add(h, one) y = Mul(next, x) }", one=np.float32(1))
    assert "--input 'h[1]'" in cli.refusal(model, "--transform", STATEFUL)


def test_two_states_may_swap_and_follow_a_new_batch(cli):
    text = """g (float[1,2] a, float[1,2] b, float[1,2] x) => (y, p, q) {
        y = Sub(a, b) p = Add(b, x) q = Identity(a) }"""
    ir = cli(parse(text), "--batch", "3", "--transform", "makestateful[param_res_names={a: p, b: q}]")
    a = b = np.zeros((3, 2), "f")
    for seed in range(4):
        x = normal(3, 2, seed=seed)
        assert_same(ir(x=x), [a - b])
        a, b = b + x, a


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--transform", "MakeStateful[param_res_names={'h':'nxt'}]"], "Did you mean 'next'?"),
        (["--transform", "MakeStateful[param_res_names={'h':'next','x':'y'}]"], "without outputs"),
        (["--transform", STATEFUL, "--input", "h{f16}"], "cannot change its type"),
        (["--transform", STATEFUL, "--input", "h[3,2],x[3,2]", "--output", "y"], "'next' is not one of 'y'"),
    ],
)
def test_states_that_do_not_fit_are_refused(cli, flags, cause):
    assert cause in cli.refusal(accumulator(), *flags)


def test_a_state_keeps_its_shape(cli):
    model = parse("g (float[2] h, float[1] x) => (y, next) { next = Concat <axis = 0> (h, x) y = Neg(x) }")
    assert "is f32[3], which the input 'h', f32[2], cannot take" in cli.refusal(model, "--transform", STATEFUL)


@pytest.mark.parametrize("attributes", ["", ", clip = 0.9"])  # the runtime's kernel, and a loop
@pytest.mark.parametrize(("op", "gates"), [("LSTM", 4), ("GRU", 3), ("RNN", 1)])
def test_low_latency_streams_a_sequence_in_pieces(cli, op, gates, attributes):
    model, x = recurrent(op, gates, attributes), normal(6, 2, 3)
    ir = cli(model, "--transform", "LowLatency2", "--input_shape", "[2,2,3]")
    assert not ir.err
    assert_same([np.concatenate([ir(x=part)[0] for part in np.split(x, 3)])], run_onnxruntime(model, {"x": x}))


def test_low_latency_keeps_an_initial_state_only_if_asked(cli):
    model, x = recurrent("GRU", 3, initial=', "", "", h', h=normal(1, 2, 4)), normal(4, 2, 3)
    for transform, reference in (
        ("LowLatency2[use_const_initializer=False]", model),
        ("LowLatency2", recurrent("GRU", 3)),
    ):
        ir = cli(model, "--transform", transform)
        assert_same([np.concatenate([ir(x=x[:1])[0], ir(x=x[1:])[0]])], run_onnxruntime(reference, {"x": x}))
        assert ("starts a state from zeros" in ir.err) == (reference is not model)


def test_low_latency_carries_the_values_of_a_loop(cli):
    text = """g (float[2] x) => (y) { y = Loop(n, "", zero) <
        body = b (int64 i, bool c, float[2] s) => (bool d, float[2] t) { d = Identity(c) t = Add(s, x) }> }"""
    ir, x = cli(parse(text, n=3, zero=np.zeros(2, "f")), "--transform", "LowLatency2"), normal(2)
    assert_same([*ir(x=x), *ir(x=x)], [3 * x, 6 * x])


def test_low_latency_carries_the_states_of_a_scan(cli):
    text = """g (float[3,2] x) => (last, y) { last, y = Scan(zero, x) <num_scan_inputs = 1,
        body = b (float[2] s, float[2] row) => (float[2] t, float[2] u) { t = Add(s, row) u = Identity(t) }> }"""
    ir, x = cli(parse(text, zero=np.zeros(2, "f")), "--transform", "LowLatency2"), normal(6, 2)
    assert_same([np.concatenate([ir(x=x[:3])[1], ir(x=x[3:])[1]])], [x.cumsum(0)])


def test_low_latency_says_what_it_cannot_do(cli):
    assert "runs backward" in cli.refusal(recurrent("RNN", 1, ', direction = "reverse"'), "--transform", "LowLatency2")
    assert "LowLatency2 has no effect" in cli(accumulator(), "--transform", "LowLatency2").err
