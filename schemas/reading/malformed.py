"""Says in plain words why a file is not well-formed XML."""

import codecs
import re

from schemas.faults import Fault
from schemas.reading.encoding import SAVE_AS_UTF8, declared_encoding
from schemas.text import Text
from schemas.xml import NotXml

_SECOND_DOCUMENT = re.compile(rb"FatturaElettronica(Semplificata)?>\s*+<\?xml\s")

_EXPORT_AGAIN = Text(
    "Esporta di nuovo la fattura dal gestionale.",
    "Export the invoice again from the accounting software.",
)
_BARE_MARKUP = (
    Text("Un testo contiene & o < così come sono.", "A text contains a bare & or <."),
    Text("Scrivi &amp; al posto di & e &lt; al posto di <.", "Write &amp; for & and &lt; for <."),
)
_CUT_SHORT = (
    Text("Il file finisce prima che l'XML sia completo.", "The file ends before the XML does."),
    _EXPORT_AGAIN,
)
_DOUBLE_BOM = (
    Text("Il file inizia con due BOM.", "The file starts with two byte order marks."),
    Text("Salva il file come UTF-8 senza BOM.", "Save the file as UTF-8 without BOM."),
)
_SEVERAL = (
    Text("Il file contiene più XML, uno dopo l'altro.", "The file holds several XML documents."),
    Text("Salva ogni fattura in un file a sé.", "Save each invoice in a file of its own."),
)
_NOT_WELL_FORMED = (
    Text(
        "L'XML è malformato: un tag o un attributo non è scritto correttamente.",
        "The XML is not well-formed: a tag or an attribute is not written properly.",
    ),
    _EXPORT_AGAIN,
)
_BY_KIND = {
    "DOCTYPE": (
        Text(
            "Il file ha una dichiarazione DOCTYPE, che FatturaPA non usa e Varco non legge.",
            "The file has a DOCTYPE declaration, which FatturaPA never has and Varco won't read.",
        ),
        Text("Togli la dichiarazione DOCTYPE.", "Remove the DOCTYPE declaration."),
    ),
    "ERR_INVALID_ENCODING": (
        Text(
            "Il file non è salvato nella codifica {encoding}, con cui va letto; di solito lo "
            "rivela una lettera accentata.",
            "The file is not saved in {encoding}, the encoding that it must be read in; an "
            "accented letter usually gives this away.",
        ),
        SAVE_AS_UTF8,
    ),
    "ERR_UNSUPPORTED_ENCODING": (
        Text("La codifica {encoding} è sconosciuta.", "The encoding {encoding} is unknown."),
        SAVE_AS_UTF8,
    ),
    "ERR_NAME_REQUIRED": _BARE_MARKUP,
    "ERR_ENTITYREF_SEMICOL_MISSING": _BARE_MARKUP,
    "ERR_UNDECLARED_ENTITY": (
        Text(
            "Un testo contiene un'entità HTML, come &egrave; o &nbsp;, che XML non conosce.",
            "A text contains an HTML entity, such as &egrave; or &nbsp;, unknown to XML.",
        ),
        Text("Scrivi direttamente il carattere.", "Write the character itself."),
    ),
    "ERR_TAG_NAME_MISMATCH": (
        Text(
            "Un tag è aperto e non chiuso, o chiuso con un altro nome; spesso è HTML, come <br>.",
            "A tag is left open or closed under another name; often it is HTML, such as <br>.",
        ),
        Text("Togli l'HTML dai testi e chiudi ogni tag.", "Take HTML out and close every tag."),
    ),
    "ERR_INVALID_CHAR": (
        Text(
            "Il file contiene un carattere di controllo invisibile, vietato in XML.",
            "The file contains an invisible control character, which XML forbids.",
        ),
        Text("Riscrivi il testo invece di incollarlo.", "Type the text instead of pasting it."),
    ),
    "ERR_RESERVED_XML_NAME": (
        Text(
            "La dichiarazione <?xml ...?> non è all'inizio del file.",
            "The <?xml ...?> declaration is not at the very start of the file.",
        ),
        Text(
            "Togli ciò che la precede, anche spazi e righe vuote.",
            "Remove whatever precedes it, even spaces and blank lines.",
        ),
    ),
    "ERR_DOCUMENT_EMPTY": (
        Text("Il file non inizia come un file XML.", "The file does not start as XML does."),
        _EXPORT_AGAIN,
    ),
    "ERR_DOCUMENT_END": (
        Text(
            "Dopo la fine della fattura c'è dell'altro, forse caratteri invisibili.",
            "Something follows the end of the invoice, perhaps invisible characters.",
        ),
        Text(
            "Togli ciò che segue l'ultimo tag. Ogni XML va in un file a sé.",
            "Remove what follows the last tag. Each XML document needs a file of its own.",
        ),
    ),
    "ERR_TAG_NOT_FINISHED": _CUT_SHORT,
    "NS_ERR_UNDEFINED_NAMESPACE": (
        Text(
            "Un prefisso, come p: o xsi:, è usato senza essere dichiarato.",
            "A prefix, such as p: or xsi:, is used without being declared.",
        ),
        Text(
            "Aggiungi il suo attributo xmlns alla radice.", "Add its xmlns attribute to the root."
        ),
    ),
    "ERR_RESOURCE_LIMIT": (
        Text(
            "Gli elementi sono annidati per più di 256 livelli.",
            "Elements are nested more than 256 levels deep.",
        ),
        _EXPORT_AGAIN,
    ),
}


def explain_malformed(xml: bytes, error: NotXml) -> Fault:
    # A DTD can fail in many ways before the parser gets to report that there is one.
    kind = "DOCTYPE" if b"<!DOCTYPE" in xml[:1000] else error.kind
    cause, fix = _BY_KIND.get(kind, _NOT_WELL_FORMED)
    if xml.startswith(codecs.BOM_UTF8 * 2):
        cause, fix = _DOUBLE_BOM
    elif kind == "ERR_RESERVED_XML_NAME" and _SECOND_DOCUMENT.search(xml):
        cause, fix = _SEVERAL
    elif kind not in ("DOCTYPE", "ERR_DOCUMENT_EMPTY", "ERR_DOCUMENT_END") and _is_cut(xml):
        cause, fix = _CUT_SHORT
    encoding = declared_encoding(xml) or "UTF-8"
    cause = Text(*(words.format(encoding=encoding) for words in cause))
    return Fault("00200", cause=cause, fix=fix, line=error.line)


def _is_cut(xml: bytes) -> bool:
    return xml.rfind(b"<") > xml.rfind(b">")
