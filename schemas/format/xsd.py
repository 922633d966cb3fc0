"""Writes a format's tables as an XML Schema."""

from lxml import etree
from lxml.builder import ElementMaker

from schemas.format.model import SIGNATURE_NAMESPACE, Block, Choice, Field, Format, Value
from schemas.xml import Element

XSD_NAMESPACE = "http://www.w3.org/2001/XMLSchema"

_xs = ElementMaker(namespace=XSD_NAMESPACE)


def write_xsd(format: Format) -> bytes:
    writer = _Writer(format.namespace)
    writer.schema.set("version", format.version)
    content = writer.sequence(format.root.children)
    # The schema skips a signature's content, which `schemas.signatures` checks.
    content.append(_xs.any(namespace=SIGNATURE_NAMESPACE, processContents="skip", minOccurs="0"))
    attributes = [
        _xs.attribute(
            name=field.name,
            type=writer.type_of(field.content),
            use="required" if field.required else "optional",
        )
        for field in format.attributes
        if isinstance(field.content, Value)
    ]
    return writer.with_root(format.root.name, _xs.complexType(content, *attributes))


def write_part_xsd(name: str, content: Value | Block) -> bytes:
    """A schema for one field or group, taken out of its invoice."""
    writer = _Writer()
    if isinstance(content, Value):
        return writer.with_root(name, _xs.simpleType(_restriction(content)))
    return writer.with_root(name, _xs.complexType(writer.sequence(content)))


class _Writer:
    """One schema, in which each kind of value is declared once."""

    def __init__(self, namespace: str | None = None) -> None:
        own = {"own": namespace} if namespace else {}
        self.schema = etree.Element(f"{{{XSD_NAMESPACE}}}schema", nsmap={"xs": XSD_NAMESPACE} | own)
        if namespace:
            self.schema.set("targetNamespace", namespace)
        self._prefix = "own:" if namespace else ""
        self._names: dict[Value, str] = {}

    def with_root(self, name: str, type: Element) -> bytes:
        self.schema.append(_xs.element(type, name=name))
        return etree.tostring(self.schema)

    def type_of(self, value: Value) -> str:
        if value not in self._names:
            self._names[value] = f"Value{len(self._names)}"
            self.schema.append(_xs.simpleType(_restriction(value), name=self._names[value]))
        return self._prefix + self._names[value]

    def sequence(self, block: Block) -> Element:
        return _xs.sequence(*map(self._particle, block))

    def _particle(self, row: Field | Choice) -> Element:
        if isinstance(row, Choice):
            return _xs.choice(*map(self.sequence, row.options))
        element = _xs.element(
            name=row.name,
            minOccurs="1" if row.required else "0",
            maxOccurs="unbounded" if row.repeats else "1",
        )
        if isinstance(row.content, Value):
            element.set("type", self.type_of(row.content))
        else:
            element.append(_xs.complexType(self.sequence(row.content)))
        if row.default:
            element.set("default", row.default)
        return element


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
