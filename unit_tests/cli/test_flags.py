"""Files, precision, messages, and the flags of older converters."""

import re
import subprocess
import sys
from pathlib import Path

import onnx
import pytest
from defusedxml import ElementTree

from mo.options import old_options
from unit_tests.command import ROOT, extension, network, run_program
from unit_tests.support import assert_same, normal, parse, positive, run_onnxruntime


def assert_right(ir, model, **tolerance):
    feeds = {"x": normal(*(dim.dim_value or 2 for dim in model.graph.input[0].type.tensor_type.shape.dim)) / 30}
    assert_same(ir(feeds), run_onnxruntime(model, feeds), **tolerance)


@pytest.mark.parametrize(
    ("words", "xml"),
    [
        ("--input_model m.onnx --output_dir a/b --model_name v1.2", "a/b/v1.2.xml"),
        ("-m m.onnx -o a -n net", "a/net.xml"),
        ("-w m.onnx --framework onnx", "m.xml"),
        ("--Input-Model=m.onnx --output_d a", "a/m.xml"),
        ("m.onnx --output_model a/net", "a/net.xml"),
        ("--strict m.onnx --output_model a/", "a/m.xml"),
    ],
)
def test_the_files_go_where_they_are_told(cli, words, xml):
    onnx.save(network(), "m.onnx")
    status, out, _ = cli.run(*words.split())
    assert status == 0
    assert out.splitlines()[-3:] == [
        "[ SUCCESS ] Generated IR version 11 model.",
        f"[ SUCCESS ] XML file: {Path(xml).absolute()}",
        f"[ SUCCESS ] BIN file: {Path(xml).absolute().with_suffix('.bin')}",
    ]
    assert_right(cli.load(xml), network())


def test_the_script_and_the_module_write_the_same_bytes_in_any_folder(cli):
    cli(network())
    assert run_program("m.onnx", "-o", "script").status == 0
    module = [sys.executable, "-m", "mo", cli.folder / "m.onnx", "-o", cli.folder / "module"]
    subprocess.run(module, cwd=ROOT, check=True, capture_output=True)
    for name in ("m.xml", "m.bin", "m.mapping"):
        assert Path(name).read_bytes() == Path("script", name).read_bytes() == Path("module", name).read_bytes()


def test_the_mapping_leads_from_nodes_to_layers(cli):
    layer = cli(network()).root.find(".//layer[@type='Tanh']")
    entry = ElementTree.parse("m.mapping").find("map/framework[@name='squash']/..")
    assert entry.find("framework").get("output_port_id") == "b"
    assert entry.find("IR").attrib == {"name": layer.get("name"), "output_port_id": layer.find("output/port").get("id")}


@pytest.mark.parametrize(
    ("flags", "is_half"),
    [
        ("", False),
        ("--compress_to_fp16", True),
        ("--compress_to_fp16=TRUE", True),
        ("--compress_to_fp16 false", False),
        ("--data_type FP16", True),
        ("--data_type half", True),
        ("--data_type float", False),
    ],
)
def test_precision_is_kept_unless_asked(cli, flags, is_half):
    model = network(width=1000)
    ir = cli(model, *flags.split())
    assert Path("m.bin").stat().st_size == 6000 * (2 if is_half else 4) + 48
    assert ("kept in f32: 1 small" in ir.out) == is_half
    assert_right(ir, model, atol=3e-3 if is_half else 1e-5)


@pytest.mark.parametrize(
    ("flags", "multiplies"), [([], 0), (["--disable_fusing"], 2), (["--finegrain_fusing", "nothing,norm[2-9]"], 1)]
)
def test_fusing_can_be_held_back(cli, flags, multiplies):
    text = """g (float[1,2,3,3] x) => (float[1,2,3,3] y) {
        a = Conv(x, w)  [norm1] b = BatchNormalization(a, s, m, m, s)  c = Relu(b)
        d = Conv(c, w)  [norm2] y = BatchNormalization(d, s, m, m, s)
    }"""
    model = parse(text, w=normal(2, 2, 1, 1), s=positive(2), m=normal(2))
    ir = cli(model, *flags)
    assert ir.ops.count("Multiply") == multiplies
    assert_right(ir, model)


@pytest.mark.parametrize(
    ("flags", "pattern"),
    [
        (["--silent", "False"], r"\[ SUCCESS \] Total execution time: [0-9.]+ seconds\. \n"),
        (["--verbose"], r"\[ INFO \] Option silent: False"),
        (["--log_level", "info"], r"\[ INFO \] Stage lower: "),
        (["--progress"], r"Progress: \[\.{20}\] 100.00% done"),
        (["--stream_output"], r"Progress: \[ {20}\]   0.00% done"),
    ],
)
def test_more_is_printed_only_on_request(cli, flags, pattern):
    assert not re.search(pattern, cli(network()).out)
    ir = cli(network(), *flags)
    assert re.search(pattern, ir.out)
    assert_right(ir, network())


def test_only_debug_shows_a_traceback(cli):
    flags = ["--extensions", extension("e.py", '@extractor("Neg")\ndef neg(x): return 1 / 0')]
    assert re.search(r"ZeroDivisionError.*e\.py', line 3", cli.refusal(network(), *flags))
    assert "Traceback" in cli.start(network(), *flags, "--log_level", "DEBUG").err


def test_flags_without_a_meaning_draw_one_notice(cli):
    ir = cli(network(), *(f"--{name}" for name in old_options.IGNORED))
    assert ir.out.count("[ INFO ]") == 1
    assert all(name in ir.out for name in old_options.IGNORED)
    assert_right(ir, network())


@pytest.mark.parametrize(
    ("flags", "remedy"),
    [
        (["--generate_deprecated_IR_V7"], "--target_runtime 2021.4"),
        (["--transformations_config", "yolo.json"], "--extensions"),
        (["--transform", "Pruning"], "before export"),
        (["--extensions", "libcustom.so"], "Python extension"),
        (["--framework", "tf"], "Export the model to ONNX"),
        (["--mean_value_s", "1"], "Did you mean '--mean_values'"),
    ],
)
def test_what_cannot_be_honoured_is_refused_with_a_remedy(cli, flags, remedy):
    assert remedy in cli.refusal(network(), *flags, status=2)


def test_version_and_help(cli):
    assert re.fullmatch(r"Version of Model Optimizer is: [0-9.]+\n", cli.run("--version").out)
    assert {"Preprocessing:", "examples:"} < set(cli.run("-h").out.splitlines())


def test_the_last_use_of_a_model_optimizer_flag_counts(cli):
    twice = ["--layout=x(nc)", "--input_shape=[1,4]", "--layout=x(nc)", "--input_shape=[3,4]"]
    saved = cli(network(), *twice)
    assert saved.inputs == {"x": "[3,4]"}
    assert ("--input_shape '[1,4]' is overruled" in saved.err, "--layout" in saved.err) == (True, False)


def test_a_later_list_replaces_one_about_the_same_tensor(cli):
    saved = cli(network(), "--input=x[1,4]", "--input=x[2,4]", "--output=y", "--output=b", "--output=y")
    assert (saved.inputs, [port.any_name for port in saved.model.outputs]) == ({"x": "[2,4]"}, ["b", "y"])
