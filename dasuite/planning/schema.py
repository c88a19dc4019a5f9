"""The sweep file's JSON Schema, for editors. dasuite's own checks go further."""

from typing import Any

from dasuite.config.sweep import SweepConfig
from dasuite.corpora.headers import reserved_columns
from dasuite.evaluation.selection import RULES
from dasuite.methods import BUILT_IN, METHODS, Method
from dasuite.networks.frames import LAYOUTS
from dasuite.parameters import Parameter
from dasuite.planning.expand import study_switches
from dasuite.samplers import SAMPLERS

Schema = dict[str, Any]


def sweep_schema() -> Schema:
    schema = _lenient(SweepConfig.model_json_schema())
    schema["required"].remove("name")
    ways = (["source", "target"], ["pairs"], ["leave_one_out"])
    schema["anyOf"] = [{"required": keys} for keys in ways]
    schema["properties"]["select"] = {"enum": list(RULES)}
    parts = schema["$defs"]
    share = {"anyOf": [{"type": "number", "minimum": 0}, {"type": "string", "pattern": "%$"}]}
    parts["CorpusSpec"]["properties"]["shares"]["additionalProperties"] = share
    for part in ("CorpusSpec", "TableSpec"):
        parts[part]["properties"]["columns"]["propertyNames"] = {"examples": [*reserved_columns()]}
    parts["CorpusSpec"] = {"anyOf": [{"type": "string"}, parts["CorpusSpec"]]}
    parts["Extraction"]["properties"]["calculators"] = {"type": ["string", "array", "object"]}
    study = parts["StudySpec"]
    study["properties"]["method"] = _one_or_more({"type": "string", "examples": list(METHODS)})
    study["properties"]["sampler"] = {"enum": list(SAMPLERS)}
    study["allOf"] = [
        {
            "if": {"properties": {"method": {"const": name}}, "required": ["method"]},
            "then": {"properties": {"params": _params(method)}},
        }
        for name, method in METHODS.items()
        if name in BUILT_IN
    ]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _lenient(node: Any) -> Any:
    """As the reader is: one item stands for a list, and a label may look like a number."""
    if isinstance(node, list):
        return list(map(_lenient, node))
    if not isinstance(node, dict):
        return node
    node = {key: _lenient(value) for key, value in node.items()}
    if node.get("type") == "array":
        return {"anyOf": [node["items"], node]}
    if node.get("type") == "string" and "enum" not in node:
        return node | {"type": ["string", "number", "boolean"]}
    return node


def _params(method: Method) -> Schema:
    views = [method.default_view] if method.frame_views() else list(LAYOUTS)
    known = {parameter.name: _values(parameter) for parameter in method.parameters(views)}
    if encoders := [values for name, values in known.items() if name.endswith(".encoder")]:
        known["encoder"] = {"anyOf": encoders}
    by_modality = {rf"\.{name}$": values for name, values in known.items() if method.fuses_late}
    known |= {switch.name: _values(switch) for switch in study_switches(method)}
    return {"properties": known, "patternProperties": by_modality, "additionalProperties": False}


def _values(parameter: Parameter) -> Schema:
    if parameter.kind == "str":
        return _one_or_more({"enum": list(parameter.options)})
    bounds = zip(("minimum", "maximum"), parameter.bounds, strict=True)
    number: Schema = {"type": "integer" if parameter.kind == "int" else "number"}
    number |= {key: bound for key, bound in bounds if abs(bound) < float("inf")}
    keys = {"low": number, "high": number, "step": {"type": "number"}, "log": {"type": "boolean"}}
    span = {"type": "object", "properties": keys, "required": ["low", "high"]}
    return {"anyOf": [*_one_or_more(number)["anyOf"], span | {"additionalProperties": False}]}


def _one_or_more(item: Schema) -> Schema:
    return {"anyOf": [item, {"type": "array", "items": item}]}
