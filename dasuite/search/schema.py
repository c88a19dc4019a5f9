"""The sweep file's JSON Schema, for editors. dasuite's own checks go further."""

from typing import Any

from dasuite.config.sweep import SweepConfig
from dasuite.evaluation.selection import RULES
from dasuite.methods import METHODS, Method
from dasuite.methods.frames import LAYOUTS
from dasuite.search.outline import FUSION
from dasuite.space import Parameter

Schema = dict[str, Any]


def sweep_schema() -> Schema:
    schema = _lenient(SweepConfig.model_json_schema())
    schema["required"].remove("name")
    schema["anyOf"] = [{"required": ["source", "target"]}, {"required": ["pairs"]}]
    schema["properties"]["select"] = {"enum": list(RULES)}
    parts = schema["$defs"]
    parts["CorpusSpec"] = {"anyOf": [{"type": "string"}, parts["CorpusSpec"]]}
    parts["Extraction"]["properties"]["calculators"] = {"type": ["string", "array", "object"]}
    study = parts["StudySpec"]
    study["properties"]["method"] = {"type": "string", "examples": list(METHODS)}
    study["allOf"] = [
        {
            "if": {"properties": {"method": {"const": name}}, "required": ["method"]},
            "then": {"properties": {"params": _params(method)}},
        }
        for name, method in METHODS.items()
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


def _params(method: type[Method]) -> Schema:
    views = [method.view] if method().views else list(LAYOUTS)
    known = {own.name: _values(own) for own in method.parameters_for(views)}
    if encoders := [own for name, own in known.items() if name.endswith(".encoder")]:
        known["encoder"] = {"anyOf": encoders}
    if method.presets:
        known["preset"] = _one_or_more({"enum": list(method.presets)})
    by_modality = {}
    if method.fuses_late:
        by_modality = {rf"\.{name}$": own for name, own in known.items()}
        known["fusion"] = _values(FUSION)
    return {"properties": known, "patternProperties": by_modality, "additionalProperties": False}


def _values(parameter: Parameter) -> Schema:
    if parameter.kind is str:
        return _one_or_more({"enum": list(parameter.options)})
    bounds = zip(("minimum", "maximum"), parameter.bounds, strict=True)
    number: Schema = {"type": "integer" if parameter.kind is int else "number"}
    number |= {key: bound for key, bound in bounds if abs(bound) < float("inf")}
    keys = {"low": number, "high": number, "step": {"type": "number"}, "log": {"type": "boolean"}}
    span = {"type": "object", "properties": keys, "required": ["low", "high"]}
    return {"anyOf": [*_one_or_more(number)["anyOf"], span | {"additionalProperties": False}]}


def _one_or_more(item: Schema) -> Schema:
    return {"anyOf": [item, {"type": "array", "items": item}]}
