"""The JSON form as JSON Schema, for the OpenAPI document."""

from typing import Any

from schemas.format.model import Field, Format, Value

# `filling` works these fields out, so the JSON need not have them.
_FILLED_IN = frozenset(
    {"versione", "DatiTrasmissione", "IdTrasmittente", "ProgressivoInvio", "FormatoTrasmissione"}
    | {"CodiceDestinatario", "NumeroLinea", "PrezzoTotale", "DatiRiepilogo", "ImponibileImporto"}
    | {"Imposta"}
)


def json_schema(format: Format) -> dict[str, Any]:
    """The schema of the form that `to_json` gives. A numeric field may also be a number."""
    schema = _content(format.root)
    attributes = {field.name: _property(field) for field in format.attributes}
    return schema | {"title": format.root.name, "properties": attributes | schema["properties"]}


def _property(field: Field) -> dict[str, Any]:
    schema = _content(field)
    if field.repeats:
        schema = {"type": "array", "items": schema}
    notes = [field.label.en]
    if isinstance(field.content, Value) and field.content.shape:
        notes[0] += f": {field.content.shape.en}"
    if field.name in _FILLED_IN and field.required:
        notes.append("Varco fills it in if it is left out")
    return schema | {"description": ". ".join(notes) + "."}


def _content(field: Field) -> dict[str, Any]:
    content = field.content
    if isinstance(content, Value):
        if content.codes:
            return {"type": "string", "enum": list(content.codes)}
        is_number = content.base in ("decimal", "integer")
        return {"type": ["string", "number"] if is_number else "string"}
    rows = [row for row in content if isinstance(row, Field)]
    return {
        "type": "object",
        "properties": {child.name: _property(child) for child in field.children},
        "required": [row.name for row in rows if row.required and row.name not in _FILLED_IN],
        "additionalProperties": False,
    }
