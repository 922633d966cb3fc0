"""FatturaPA's code lists, each code with its meaning in Italian and English."""

from schemas.format.model import Value
from schemas.text import Text


def _codes(table: str) -> Value:
    rows = ([cell.strip() for cell in row.split("|")] for row in table.strip().splitlines())
    return Value("string", codes={code: Text(it, en) for code, it, en in rows})


ORDINARY_FORMAT = _codes("""
    FPA12 | Fattura verso la pubblica amministrazione | Invoice to a public body
    FPR12 | Fattura verso privati | Invoice to a business or consumer
""")
SIMPLIFIED_FORMAT = _codes("FSM10 | Fattura semplificata | Simplified invoice")
YES = _codes("SI | Sì | Yes")

DOCUMENT_TYPE = _codes("""
    TD01 | Fattura | Invoice
    TD02 | Acconto su fattura | Advance on an invoice
    TD03 | Acconto su parcella | Advance on a fee note
    TD04 | Nota di credito | Credit note
    TD05 | Nota di debito | Debit note
    TD06 | Parcella | Fee note
    TD16 | Integrazione per inversione contabile interna | Domestic reverse charge
    TD17 | Integrazione o autofattura per servizi dall'estero | Services bought abroad
    TD18 | Integrazione per beni acquistati nell'UE | Goods bought in the EU
    TD19 | Integrazione o autofattura per beni da non residenti | Goods in Italy bought from a non-resident
    TD20 | Autofattura di regolarizzazione | Self-invoice to regularise a purchase
    TD21 | Autofattura per splafonamento | Self-invoice for exceeding the exporter's ceiling
    TD22 | Estrazione da deposito IVA | Withdrawal from a VAT warehouse
    TD23 | Estrazione da deposito IVA con versamento | Withdrawal from a VAT warehouse, VAT paid
    TD24 | Fattura differita | Deferred invoice
    TD25 | Fattura differita per cessione triangolare | Deferred invoice for a triangular sale
    TD26 | Cessione di beni ammortizzabili o passaggio interno | Sale of fixed assets, or internal transfer
    TD27 | Autoconsumo o cessione gratuita senza rivalsa | Own use, or a gift with no VAT charged on
    TD28 | Acquisto da San Marino con IVA | Purchase from San Marino with VAT
    TD29 | Comunicazione di fattura omessa o irregolare | Report of a missing or irregular invoice
""")
SIMPLIFIED_DOCUMENT_TYPE = _codes("""
    TD07 | Fattura semplificata | Simplified invoice
    TD08 | Nota di credito semplificata | Simplified credit note
    TD09 | Nota di debito semplificata | Simplified debit note
""")

TAX_REGIME = _codes("""
    RF01 | Ordinario | Ordinary
    RF02 | Contribuenti minimi | Minimum taxpayers
    RF04 | Agricoltura e pesca | Farming and fishing
    RF05 | Sali e tabacchi | Salt and tobacco
    RF06 | Fiammiferi | Matches
    RF07 | Editoria | Publishing
    RF08 | Telefonia pubblica | Public telephony
    RF09 | Rivendita di titoli di trasporto e di sosta | Resale of transport and parking tickets
    RF10 | Intrattenimenti e giochi | Entertainment and gaming
    RF11 | Agenzie di viaggio | Travel agencies
    RF12 | Agriturismo | Farm stays
    RF13 | Vendite a domicilio | Door-to-door sales
    RF14 | Beni usati, arte e antiquariato | Second-hand goods, art and antiques
    RF15 | Aste di arte e antiquariato | Auctions of art and antiques
    RF16 | IVA per cassa verso la pubblica amministrazione | Cash accounting towards public bodies
    RF17 | IVA per cassa | Cash accounting
    RF18 | Altro | Other
    RF19 | Forfettario | Flat rate
    RF20 | Franchigia IVA transfrontaliera | Cross-border VAT exemption
""")

_NATURES_OF_BOTH_FORMATS = """
    N1   | Esclusa (art. 15) | Excluded (art. 15)
    N2   | Non soggetta (codice generico, ritirato) | Out of scope (general code, withdrawn)
    N2.1 | Non soggetta per territorialità | Out of scope by place of supply
    N2.2 | Non soggetta, altri casi | Out of scope, other cases
    N3   | Non imponibile (codice generico, ritirato) | Zero-rated (general code, withdrawn)
    N3.1 | Non imponibile: esportazione | Zero-rated: export
    N3.2 | Non imponibile: cessione nell'UE | Zero-rated: supply within the EU
    N3.3 | Non imponibile: cessione verso San Marino | Zero-rated: supply to San Marino
    N3.4 | Non imponibile: assimilata all'esportazione | Zero-rated: treated as an export
    N3.5 | Non imponibile: dichiarazione d'intento | Zero-rated: declaration of intent
    N3.6 | Non imponibile: fuori dal plafond | Zero-rated: outside the exporter's ceiling
    N4   | Esente | Exempt
    N5   | Regime del margine o IVA non esposta | Margin scheme, or VAT not shown"""
SIMPLIFIED_NATURE = _codes(_NATURES_OF_BOTH_FORMATS)
NATURE = _codes(f"""{_NATURES_OF_BOTH_FORMATS}
    N6   | Inversione contabile (codice generico, ritirato) | Reverse charge (general code, withdrawn)
    N6.1 | Inversione contabile: rottami | Reverse charge: scrap
    N6.2 | Inversione contabile: oro e argento | Reverse charge: gold and silver
    N6.3 | Inversione contabile: subappalto edile | Reverse charge: building subcontract
    N6.4 | Inversione contabile: fabbricati | Reverse charge: buildings
    N6.5 | Inversione contabile: telefoni cellulari | Reverse charge: mobile phones
    N6.6 | Inversione contabile: prodotti elettronici | Reverse charge: electronics
    N6.7 | Inversione contabile: edilizia e settori connessi | Reverse charge: building and related work
    N6.8 | Inversione contabile: energia | Reverse charge: energy
    N6.9 | Inversione contabile: altri casi | Reverse charge: other cases
    N7   | IVA assolta in un altro Stato UE | VAT paid in another EU state
""")

FUND = _codes("""
    TC01 | Avvocati | Lawyers
    TC02 | Dottori commercialisti | Chartered accountants
    TC03 | Geometri | Surveyors
    TC04 | Ingegneri e architetti | Engineers and architects
    TC05 | Notai | Notaries
    TC06 | Ragionieri e periti commerciali | Accountants
    TC07 | Agenti di commercio (ENASARCO) | Sales agents (ENASARCO)
    TC08 | Consulenti del lavoro (ENPACL) | Payroll consultants (ENPACL)
    TC09 | Medici (ENPAM) | Doctors (ENPAM)
    TC10 | Farmacisti (ENPAF) | Pharmacists (ENPAF)
    TC11 | Veterinari (ENPAV) | Vets (ENPAV)
    TC12 | Impiegati agricoli (ENPAIA) | Farm office staff (ENPAIA)
    TC13 | Spedizionieri e agenzie marittime | Forwarding and shipping agents
    TC14 | Giornalisti (INPGI) | Journalists (INPGI)
    TC15 | Orfani dei sanitari (ONAOSI) | Health workers' orphans (ONAOSI)
    TC16 | Assistenza dei giornalisti (CASAGIT) | Journalists' health fund (CASAGIT)
    TC17 | Periti industriali (EPPI) | Industrial technicians (EPPI)
    TC18 | Pluricategoriale (EPAP) | Several professions (EPAP)
    TC19 | Biologi (ENPAB) | Biologists (ENPAB)
    TC20 | Infermieri (ENPAPI) | Nurses (ENPAPI)
    TC21 | Psicologi (ENPAP) | Psychologists (ENPAP)
    TC22 | INPS | INPS
""")
WITHHOLDING = _codes("""
    RT01 | Ritenuta su persone fisiche | Withholding, individuals
    RT02 | Ritenuta su persone giuridiche | Withholding, legal persons
    RT03 | Contributo INPS | INPS contribution
    RT04 | Contributo ENASARCO | ENASARCO contribution
    RT05 | Contributo ENPAM | ENPAM contribution
    RT06 | Altro contributo previdenziale | Other pension contribution
""")
# The yearly tax certificate (Certificazione Unica) defines these, and redefines them.
WITHHOLDING_REASON = Value(
    "string",
    codes={
        code: Text(f"Causale {code} della CU", f"Reason {code} of the CU form")
        for code in (*"ABCDEGHILMNOPQRSTUVWXYZ", "L1", "M1", "M2", "O1", "V1", "ZO")
    },
)

PAYMENT_TERMS = _codes("""
    TP01 | A rate | In instalments
    TP02 | In una soluzione | In full
    TP03 | Anticipo | In advance
""")
PAYMENT_METHOD = _codes("""
    MP01 | Contanti | Cash
    MP02 | Assegno | Cheque
    MP03 | Assegno circolare | Banker's draft
    MP04 | Contanti in tesoreria | Cash at the treasury
    MP05 | Bonifico | Bank transfer
    MP06 | Vaglia cambiario | Promissory note
    MP07 | Bollettino bancario | Bank payment slip
    MP08 | Carta di pagamento | Card
    MP09 | RID | RID direct debit
    MP10 | RID utenze | RID direct debit for utilities
    MP11 | RID veloce | Fast RID direct debit
    MP12 | Ri.Ba. | Bank receipt (Ri.Ba.)
    MP13 | MAV | MAV payment notice
    MP14 | Quietanza dell'erario | Tax office receipt
    MP15 | Giroconto su contabilità speciale | Transfer between special accounts
    MP16 | Domiciliazione bancaria | Standing debit at a bank
    MP17 | Domiciliazione postale | Standing debit at the post office
    MP18 | Bollettino postale | Postal payment slip
    MP19 | Addebito SEPA | SEPA direct debit
    MP20 | Addebito SEPA CORE | SEPA CORE direct debit
    MP21 | Addebito SEPA B2B | SEPA B2B direct debit
    MP22 | Trattenuta su somme riscosse | Deduction from sums collected
    MP23 | PagoPA | PagoPA
""")

ADJUSTMENT = _codes("""
    SC | Sconto | Discount
    MG | Maggiorazione | Surcharge
""")
LINE_KIND = _codes("""
    SC | Sconto | Discount
    PR | Premio | Bonus
    AB | Abbuono | Rebate
    AC | Spesa accessoria | Incidental expense
""")
VAT_DUE = _codes("""
    D | Differita | Deferred
    I | Immediata | Immediate
    S | Scissione dei pagamenti | Split payment
""")
ISSUER = _codes("""
    CC | Il cliente | The buyer
    TZ | Un terzo | A third party
""")
SHAREHOLDERS = _codes("""
    SU | Socio unico | One shareholder
    SM | Più soci | Several shareholders
""")
LIQUIDATION = _codes("""
    LS | In liquidazione | In liquidation
    LN | Non in liquidazione | Not in liquidation
""")
