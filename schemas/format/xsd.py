"""Writes a format's tables as an XML Schema."""

from lxml import etree
from lxml.builder import ElementMaker

from schemas.format.model import SIGNATURE_NAMESPACE, Block, Choice, Field, Format, Value
from schemas.xml import Element

XSD_NAMESPACE = "http://www.w3.org/2001/XMLSchema"

_xs = ElementMaker(namespace=XSD_NAMESPACE)


def write_xsd(format: Format) -> bytes:
    schema = etree.Element(
        f"{{{XSD_NAMESPACE}}}schema",
        nsmap={"xs": XSD_NAMESPACE, "own": format.namespace},
        targetNamespace=format.namespace,
        version=format.version,
    )
    names: dict[Value, str] = {}

    def type_of(value: Value) -> str:
        if value not in names:
            names[value] = f"Value{len(names)}"
            schema.append(_xs.simpleType(_restriction(value), name=names[value]))
        return f"own:{names[value]}"

    def particle(row: Field | Choice) -> Element:
        if isinstance(row, Choice):
            return _xs.choice(*map(sequence, row.options))
        element = _xs.element(
            name=row.name,
            minOccurs="1" if row.required else "0",
            maxOccurs="unbounded" if row.repeats else "1",
        )
        if isinstance(row.content, Value):
            element.set("type", type_of(row.content))
        else:
            element.append(_xs.complexType(sequence(row.content)))
        if row.default:
            element.set("default", row.default)
        return element

    def sequence(block: Block) -> Element:
        return _xs.sequence(*map(particle, block))

    content = sequence(format.root.children)
    # What is inside a signature is the signature check's business.
    content.append(_xs.any(namespace=SIGNATURE_NAMESPACE, processContents="skip", minOccurs="0"))
    attributes = [
        _xs.attribute(
            name=field.name,
            type=type_of(field.content),
            use="required" if field.required else "optional",
        )
        for field in format.attributes
        if isinstance(field.content, Value)
    ]
    schema.append(_xs.element(_xs.complexType(content, *attributes), name=format.root.name))
    return etree.tostring(schema)


def write_value_xsd(value: Value) -> bytes:
    """A schema whose one element, `value`, holds such a value."""
    element = _xs.element(_xs.simpleType(_restriction(value)), name="value")
    schema = etree.Element(f"{{{XSD_NAMESPACE}}}schema", nsmap={"xs": XSD_NAMESPACE})
    schema.append(element)
    return etree.tostring(schema)


def _restriction(value: Value) -> Element:
    facets = [
        ("whiteSpace", "collapse" if value.collapses_spaces else None),
        ("pattern", value.pattern),
        ("minLength", value.min_length),
        ("maxLength", value.max_length),
        ("minInclusive", value.minimum),
        ("maxInclusive", value.maximum),
        *(("enumeration", code) for code in value.codes or ()),
    ]
    return _xs.restriction(
        *(_xs(facet, value=str(limit)) for facet, limit in facets if limit is not None),
        base=f"xs:{value.base}",
    )
