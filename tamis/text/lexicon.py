"""Words whose role cannot be learned from a few rows. All are folded; users add their own in the configuration."""


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _table(text: str) -> dict[str, str]:
    """Read `full=short,short` entries as a map from each short form to its full one."""
    entries = (entry.split("=") for entry in text.split())
    return {short: full for full, shorts in entries for short in shorts.split(",")}


NULL_MARKERS = _set("na n/a n.a. <na> #n/a nan nat null (null) \\n nil none unknown undefined missing tbd tba (blank)")
"""A cell that holds one of these and nothing else is blank."""

TITLES = _set("""
    mr mrs ms miss mx dr doctor prof professor sir dame rev reverend hon capt
    sra srta senor senora senorita dra lic licenciado licenciada ing ingeniero ingeniera arq
    mme mlle monsieur madame herr frau dott dottor dhr mevr господин госпожа
""")
"""Forms of address, which say nothing about who a person is."""

GENERATIONS = _set("jr sr junior senior ii iii iv fils filho hijo")
"""Words after a name that tell a parent from a child."""

LEGAL_FORMS = _set("""
    inc incorporated corp corporation co company llc llp lp ltd limited plc gmbh ag kg bv nv sa sas sarl srl spa sl
    ab oy aps pty pte ооо оао зао пао ао
""")

STREET_WORDS = _set("""
    street avenue road lane drive boulevard place court crescent terrace highway parkway square way circuit
    calle avenida carrera paseo plaza rue chemin strasse platz weg via viale piazza rua улица проспект переулок
""")

ABBREVIATIONS = _table("""
    street=st,str avenue=ave,av road=rd lane=ln drive=dr boulevard=blvd,bd place=pl court=ct crescent=cres
    terrace=ter,tce highway=hwy parkway=pkwy square=sq apartment=apt suite=ste floor=fl building=bldg mount=mt fort=ft
    university=univ institute=inst department=dept laboratory=lab laboratories=labs center=ctr,centre
    international=intl national=natl association=assn manufacturing=mfg brothers=bros
    incorporated=inc corporation=corp company=co limited=ltd junior=jr senior=sr
    avenida=avda santa=sta santo=sto улица=ул проспект=просп переулок=пер
""")
"""Short forms that mostly stand for one word."""

NUMBER_WORDS = _table("""
    1=first,primera,primero 2=second,segunda,segundo 3=third,tercera,tercero 4=fourth,cuarta 5=fifth,quinta
    6=sixth,sexta 7=seventh 8=eighth 9=ninth 10=tenth
""")

MONTHS = _table("""
    1=jan,january,ene,enero,janvier,januar,января 2=feb,february,febrero,fevrier,februar,февраля
    3=mar,march,marzo,mars,marz,марта 4=apr,april,abr,abril,avril,апреля 5=may,mayo,mai,мая
    6=jun,june,junio,juin,juni,июня 7=jul,july,julio,juillet,juli,июля 8=aug,august,ago,agosto,aout,августа
    9=sep,sept,september,septiembre,septembre,сентября 10=oct,october,octubre,octobre,oktober,октября
    11=nov,november,noviembre,novembre,ноября 12=dec,december,dic,diciembre,decembre,dezember,декабря
""")
