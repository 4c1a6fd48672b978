"""Outside tools' schemas, as providers get them."""

import pytest
from jsonschema import Draft202012Validator

from browser_workbench.models.schemas import portable, unbounded
from browser_workbench.protocol.messages import ToolDefinition

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def sent(schema):
    return portable(ToolDefinition(name="find", description="Finds.", parameters=schema))


def test_a_plain_object_is_left_alone():
    schema = {"type": "object", "properties": {"id": {"anyOf": [TEXT, NUMBER]}}}
    assert sent(schema).parameters == schema


def test_alternatives_are_merged_and_told_in_words():
    by_name = {"properties": {"kind": {"const": "name"}, "name": TEXT}, "required": ["kind", "name"]}
    by_id = {"properties": {"kind": {"const": "id"}, "id": NUMBER}, "required": ["kind", "id"]}
    tool = sent({"oneOf": [by_name, {"$ref": "#/$defs/ById"}], "$defs": {"ById": by_id}})
    assert tool.parameters == {
        "type": "object",
        "properties": {"kind": {"anyOf": [{"const": "name"}, {"const": "id"}]}, "name": TEXT, "id": NUMBER},
        "required": ["kind"],
        "$defs": {"ById": by_id},
    }
    assert tool.description == "Finds.\nGive one of these sets of arguments: kind, name; kind, id."


def test_all_of_requires_what_each_part_does():
    tool = sent({"allOf": [{"properties": {name: TEXT}, "required": [name]} for name in "ab"]})
    assert (tool.parameters["required"], tool.description) == (["a", "b"], "Finds.")


@pytest.mark.parametrize(
    "schema",
    [
        {},
        {"type": ["object", "null"]},
        {"anyOf": 7, "properties": [], "required": "a"},
        {"anyOf": [None, {"$ref": "https://schemas.test/a"}, {"$ref": "#/missing"}]},
        {"$ref": "#/a", "a": {"allOf": [{"$ref": "#/a"}] * 2}},
    ],
)
def test_an_odd_schema_becomes_an_empty_object(schema):
    assert sent(schema).parameters.items() >= {"type": "object", "properties": {}, "required": []}.items()


def test_bounds_go_at_any_depth_but_an_argument_of_the_same_name_stays():
    def schema(word, **more):
        properties = {"pattern": word, "rows": {"items": {"anyOf": [{"$ref": "#/$defs/Word"}]}}} | more
        return {"properties": properties, "additionalProperties": False, "$defs": {"Word": word}}

    bounded = schema(TEXT | {"pattern": "a", "maxLength": 9000}, lost={"$ref": "#/lost"}, any=True)
    assert unbounded(bounded) == schema(TEXT, lost={}, any={})


def test_a_reference_into_an_alternative_still_leads_somewhere():
    first = {"properties": {"from": {"type": "integer"}}, "required": ["from"]}
    second = {"properties": {"to": {"$ref": "#/anyOf/0/properties/from"}}, "required": ["to"]}
    tool = ToolDefinition(name="find", description="Finds.", parameters={"anyOf": [first, second]})
    check = Draft202012Validator(portable(tool).parameters)
    assert check.is_valid({"to": 3}) and not check.is_valid({"to": "three"})
