"""Every revision of every standard operator, against the signature of the extractor that would serve it."""

import inspect
import pkgutil
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from onnx import defs, helper

from mo.core.discover import definitions
from mo.front.onnx.catalog import operator_table
from mo.front.onnx.extractor import REVIEWED_OPSETS
from mo.front.onnx.handler import handlers_in
from mo.front.onnx.table import table_key
from mo.plugins import load_plugins

EXTRACTORS = load_plugins().extractors
SCHEMAS = [schema for schema in defs.get_all_schemas_with_history() if not schema.deprecated]
Option = defs.OpSchema.FormalParameterOption


def handler_for(schema):
    entry = EXTRACTORS.get(table_key(schema.name, schema.domain))
    return next((h for h in reversed(entry.handlers) if h.since <= schema.since_version), None) if entry else None


def default_of(attribute):
    value = helper.get_attribute_value(attribute.default_value)
    if isinstance(value, list):
        return [item.decode() if isinstance(item, bytes) else item for item in value]
    value = value.decode() if isinstance(value, bytes) else value
    return "forward" if value == "foward" else value  # GRU-1's schema has this typo


def mismatches(schema, handler):
    parameters = inspect.signature(handler.function).parameters
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    takes_many = any(p.kind is p.VAR_POSITIONAL for p in parameters.values())
    for name, attribute in schema.attributes.items():
        parameter = parameters.get(name)
        if parameter is None:
            if name != "consumed_inputs" and not takes_any and not handler.partial:
                yield f"no parameter {name}"
        elif parameter.default is parameter.empty:
            if not attribute.required and not handler.partial:
                yield f"{name} is optional"
        elif attribute.default_value.name and parameter.default is not None:
            ours, theirs = parameter.default, default_of(attribute)
            same = np.float32(ours) == np.float32(theirs) if isinstance(theirs, float) else np.array_equal(ours, theirs)
            if not same:
                yield f"{name} defaults to {theirs!r}, not {ours!r}"
    if not takes_many:
        if len(schema.inputs) > len(handler.inputs) or any(i.option == Option.Variadic for i in schema.inputs):
            yield "too few inputs"
        for formal, name in zip(schema.inputs, handler.inputs):
            if formal.option == Option.Optional and parameters[name].default is inspect.Parameter.empty:
                yield f"the input {name} is optional"


def test_no_revision_is_newer_than_those_reviewed():
    """When this fails, read each new revision's changes, and only then raise REVIEWED_OPSETS."""
    assert [(s.name, s.since_version) for s in SCHEMAS if s.since_version > REVIEWED_OPSETS.get(s.domain, 0)] == []


def test_signatures_and_defaults_match_the_schemas():
    served = [(schema, handler) for schema in SCHEMAS if (handler := handler_for(schema))]
    assert len(served) > 500
    assert [f"{s.name}-{s.since_version}: {fault}" for s, h in served for fault in mismatches(s, h)] == []


def test_every_standard_revision_is_served():
    def is_served(schema):
        return handler_for(schema) or schema.has_function or schema.has_context_dependent_function

    assert [f"{s.name}-{s.since_version}" for s in SCHEMAS if not s.domain and not is_served(s)] == []


@pytest.mark.parametrize("name", ["mo.front.onnx.extractors", "extensions.front.onnx"])
def test_the_table_of_operators_lists_what_each_module_defines(name):
    package = import_module(name)
    listed = {
        (domain, module, op)
        for domain, modules in package.OPERATORS.items()
        for module, ops in modules.items()
        for op in ops.split()
    }
    modules = [found.name for found in pkgutil.iter_modules(package.__path__)]
    assert listed == {
        (handler.domain, module, handler.op)
        for module in modules
        for handler in handlers_in(definitions([import_module(f"{name}.{module}")]))
    }
    assert len({(domain, op) for domain, _, op in listed}) == len(listed)


def test_the_page_of_operators_is_current():
    """To renew it, replace its table with the output of `python mo.py --list_ops`."""
    page = Path(__file__).parents[3] / "docs" / "operators.md"
    assert page.read_text("utf-8").endswith(operator_table(EXTRACTORS) + "\n")
