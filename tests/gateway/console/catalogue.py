"""Finds the console's messages. Run by scripts/translations, it updates the Italian catalogue."""

from io import BytesIO
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir
from babel.messages.pofile import read_po, write_po

from gateway import console
from gateway.console.translation import CATALOGUE

SOURCE = Path(console.__file__).parent
KEYWORDS = DEFAULT_KEYWORDS | {"lazy": None, "lazy_pgettext": DEFAULT_KEYWORDS["pgettext"]}
_METHODS = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]
# By default, a template that does not parse is skipped and its messages seem obsolete.
_OPTIONS = {"**.html": {"silent": "false"}}


def extracted():
    found = Catalog()
    for *_, message, _, context in extract_from_dir(SOURCE, _METHODS, _OPTIONS, KEYWORDS):
        found.add(message, context=context)
    return found


def italian():
    return read_po(BytesIO(CATALOGUE.read_bytes()))


def updated():
    """The catalogue's file with an entry for each message in the source, and no others."""
    catalogue, file = italian(), BytesIO()
    catalogue.update(extracted(), no_fuzzy_matching=True, update_creation_date=False)
    write_po(file, catalogue, width=0, no_location=True, sort_output=True, ignore_obsolete=True)
    return file.getvalue()


if __name__ == "__main__":
    CATALOGUE.write_bytes(updated())
    for message in italian():
        if not all(message.string if message.pluralizable else [message.string]):
            print(f"To translate: {message.id}")
