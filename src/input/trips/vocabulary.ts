// What sites call the parts of a trip. Names are matched in lower case, without digits, accents or punctuation.

/** Lists are written with spaces between their patterns. */
function anyOf(list: string): string {
  return `(?:${list.trim().split(/\s+/).join('|')})`;
}

/** One of the cores, with a few fillers on either side. */
function names(cores: string, fillers: string): RegExp {
  return new RegExp(`^${anyOf(fillers)}{0,2}${anyOf(cores)}${anyOf(fillers)}{0,3}$`);
}

function exactly(list: string): RegExp {
  return new RegExp(`^${anyOf(list)}$`);
}

const ANY =
  'search selected sel flight trip travel journey leg slice segment hotel train bus ferry route q txt';

const PLACE_NOUN = `iata airport apt ap port city station stn sta location loc place point address stop terminal town
  harbou?r area region gare ville bahnhof stadt hafen ort estacion ciudad puerto cidade stazione citta porto`;
/** Few nouns may follow a single letter, as in `dcity`, or `sort` and `sport` would be places. */
const AFTER_INITIAL = anyOf('iata airport apt port city station stn location loc place point address code');
const LABEL =
  'code cd codigo name nombre id text label value slug key uid uuid crs nlc uic geo display title';
const PLACE = `${ANY} ${PLACE_NOUN} ${LABEL} outbound outward out (?:ciudad|cidade|gare|ville)de`;

/** Names that can hold a place, by which end of the trip it is. */
export const PLACE_NAMES = {
  origin: names(
    `origin origination orig ori org from departure departing depart dep dept dpt leaving leavingfrom boarding embark(?:ation)?
     origen origem origine partenza partida salida abflug abfahrt vertrek von desde kalkis nereden avgang odkud skad otkuda
     [bdfo]${AFTER_INITIAL} s(?:city|station) (?:begin|start|source|src)(?:${anyOf(PLACE_NOUN)}|code|name) (?:start|source|src)id`,
    PLACE,
  ),
  destination: names(
    `destination destinations dest destn des dst to arrival arriving arrive arr arv goingto alighting disembark(?:ation)?
     destino destinazione arrivee arrivo llegada chegada ziel reiseziel ankunft bestemming aankomst nach hacia hasta varis
     nereye ankomst dokad kuda [eat]${AFTER_INITIAL} (?:end|target|finish)(?:${anyOf(PLACE_NOUN)}|code) (?:end|target)(?:id|name)`,
    PLACE,
  ),
  pickUp: names('pickup pulocation', PLACE),
  dropOff: names('dropoff drop dolocation', PLACE),
  /** These are believed only in pairs. */
  shortOrigin: exactly('o f s fs fr fn frm so ds de da van fra fran od src source start out outbound'),
  shortDestination: exactly('d t ts z a e tn zo as para naar til till do kam end target finish'),
  /** A list of stops, from the first to the last. */
  stop: exactly(
    `(?:stops?|stations?|ports?|waypoints?|points?|city|cities|code|(?![ceilop][aeio]?st|test|host|best)[a-z]{0,2}st)${anyOf(LABEL)}?`,
  ),
  /** Both ends in one value. */
  route: exactly('route routes itinerary ruta strecke trajet tratta od citypair'),
  /** Where a package holiday leaves from. */
  gateway: exactly('airports? flughafen aeroport aeropuerto gateway'),
  /** A search box: a place if the URL is about travel. */
  searchBox: exactly('ss where texttosearch search(?:text|term|string|keywords?|query|word)'),
  somewhere: names(
    'city location locn loc place query q keywords? region area town resort locality geo ville ciudad cidade citta ort lieu',
    'search name code id slug hotel',
  ),
};

const DATE = `${ANY} date dt datetime time day on at iso str of departure dep fecha data datum tarihi? (?:fecha|data|date)d[ei]`;

/** Names that can hold a date. A hotel's `departure` is the end of the stay, so these two are kept apart. */
export const DATE_NAMES = {
  out: names(
    `checkin chkin cin ci outbound outward out onward start begin from pickup pu leave leaving going go forward sailing
     (?:b|d|o|s|f)date dd od hd db sd ida aller andata hin hinflug hinfahrt hinreise anreise von entrada desde inicio debut
     heen heenreis gidis giris utresa`,
    DATE,
  ),
  departure: names(
    'departure departing depart dep dept dpt std partenza partida salida saida vertrek abflug abfahrt',
    DATE,
  ),
  arrival: names('arrival arriving arrive arr arrivee arrivo llegada chegada aankomst ankunft', DATE),
  back: names(
    `checkout chkout cout co return returning ret rtn inbound inward in back end to until till dropoff drop do (?:r|e|i|t)date
     rd r ed volta vuelta regreso retorno retour ritorno r(?:u|ue)ck(?:flug|fahrt|reise)? abreise bis hasta fin terug
     terugreis donus cikis`,
    DATE,
  ),
  some: names(
    'date dates daterange datetime dt d day when ridedate doj datum fecha data tarih dato period stay on',
    `${ANY} date of`,
  ),
};

/** The words for the parts of a date that is spread over several parameters. */
export const DATE_PARTS = {
  month: anyOf('yearmonth monthyear month mon mm mes mois monat mese tuki tsuki'),
  day: anyOf('monthday day dd dia jour tag giorno hi'),
  year: anyOf('year yyyy yy ano anio annee jahr anno nen'),
};

const COUNT = `${ANY} num number no nb nr n of count cnt qty quantity total group room per pax passengers? guests? travell?ers?
  v su anzahl cantidad aantal amount`;

/** Names that count people. A site may name one group twice, so each group is counted once. */
export const PARTY_NAMES = {
  adult: names(
    'adults? adts? adlts? adl adu adultos? adultes? adulti erw erwachsene[nr]? volwassenen voksne vuxna yetiskin otona apax',
    COUNT,
  ),
  child: names(
    'children childs? childrens chds? chld chl cnn kids? ninos menores enfants? bambini kinder kinderen criancas barn cocuk cpax',
    COUNT,
  ),
  infant: names(
    'infants? infs? inft bab(?:y|ies|ys) bebes? neonati ipax lapinfants? infants?(?:in|on)lap',
    COUNT,
  ),
  seatedInfant: names('ins seatinfants? infants?(?:in|on)seat', COUNT),
  youth: names('teens? teenagers? youths? yth young youngadults? yad juniors? jovenes jeunes ragazzi', COUNT),
  senior: names('seniors? snr senioren', COUNT),
  student: names('students? estudiantes', COUNT),
  childAges: names('(?:child|children|kids?)s?ages?', COUNT),
  everyone: names(
    `pax px ps psgr? pers passengers? guests? travell?ers? people persons? personen personas personnes persone pessoas pasajeros
     passagers passageiros passeggeri voyageurs viajeros reisende huespedes hospedes ospiti seats occupancy occupancies
     occupants party sleeps tariffs room(?:allocation|distribution|config(?:uration)?|stayqualifier)`,
    `${COUNT} types? size info`,
  ),
};

export const SHORT_PARTY_NAMES: ReadonlyMap<string, keyof typeof PARTY_NAMES> = new Map([
  ['a', 'adult'],
  ['ad', 'adult'],
  ['quantity', 'adult'],
  ['c', 'child'],
  ['ch', 'child'],
  ['i', 'infant'],
  ['in', 'infant'],
]);

/** Names of people that only travel sites count. */
export const TRAVELLERS = /adult|pax|pass[ae]|pasaj|child|infant|travell?er|guest|erwachsene|otona|voyageur/;

export const NIGHTS_NAME = names(
  'nights? duration los lengthofstay stay(?:count|length) noches noites notti nuits nachte',
  COUNT,
);
export const CABIN_NAME = /cabin|class|klasse|^(?:cls|s?c|seat(?:type)?)$/;
export const TRIP_TYPE_NAME =
  /^(?:(?:trip|journey|flight|search|travel|ticket|route|booking){1,2}(?:types?|mode)?|type|tt|way|mode|tipo(?:viaje)?)$/;
export const ROUND_TRIP_NAME = /^(?:is|has|with)?(?:return|round|rtn|rt|r|idavuelta)(?:trip|journey)?$/;
export const ONE_WAY_NAME = /^(?:is)?(?:oneway|ow|single|soloida)(?:trip|journey)?$/;
export const ONE_WAY =
  /^(?:o|ow|one[-_ ]?way(?:[-_ ]?trip)?|single|(?:solo[-_ ]?)?(?:ida|andata)|aller[-_ ]?simple|einfach)$/i;

/** A name with one of these words is about something else, whatever its last word. */
export const OTHER_SUBJECT =
  /^(?:utm|ref|referr?er|url|uri|redirect|price|budget|min|max|birth|created|updated|expiry|expires|valid|promo|campaign|ad|sort|currency|lang|language|country|prev|previous|last|recent|sale|filter|session|cache|page|via|click|tracking|traffic)$/;

/** Words that show a URL to be about travel. */
export const TRAVEL_WORD =
  /fl[iy]ght|fl[uü]g|\bfly|\bvols?\b|vuelo|\bvoos?\b|\bvoli\b|vlucht|\bair|aere[oa]|avia|fares?\b|\broutes?\b|train|\brail|(?<![a-z])(?:auto|oto|o[nm]ni|oni)?bus(?:es)?(?![a-z])|\bcoach|ferr(?:y|ies)|traghett|hotel|hostel|\bstays?\b|\bhomes\b|\bcars?\b|car-?(?:hire|rental)|booking|\btrips?\b|travel|transport|round-?trip|one-?way|journey|timetable|fahrplan|\btren(?:es|i)?\b|pasajes|passage[mn]|\bbil+ets?\b|\bviaje|\bvoyage|\breise/i;

/** Names of dates, and of hosts, that show the same. */
export const TRAVEL_DATE =
  /check|chk|depart|arriv|bound|ward|pickup|journey|travel|ride|sail|doj|stay|ida$|aller|andata|reise|fahrt|flug|partenza|entrada/;
export const TRAVEL_HOST = /fl[iy]|air|rail|train|bus|coach|ferr[yi]|hotel|hostel|travel|trip|book|ticket/;

/** A segment of a path after which the places come. */
export const LEAD_SEGMENT =
  /^(?:s|depart|direct|(?:[a-z]+[-_])*(?:search|results?|suche|recherche|buscar?|busca|ricerca|hotels|hostels|stays|cars|flights|trains?|bus(?:es)?|ferr(?:y|ies)|travel|routes?|trips?|tickets|schedules?|timetables?|journeys?|onibus|autobus|pasajes|passagem))$/i;

const NO_PLACE = new Set(
  (
    'any all anywhere everywhere null none undefined true false redacted nan and the for new top web www app api air fly ' +
    'bus car dyn faq seo php htm html asp aspx jsp pdf amp adt chd inf eco get set low home index search results result ' +
    'select book booking flight flights hotel hotels cars train trains deal deals offer offers cheap best from to list ' +
    'view page info help last next one way round trip trips fare fares date dates time map main shop find vol vols ' +
    'oneway one-way roundtrip round-trip return availability details detail rooms room rates calendar homes stays in at ' +
    'single outbound inbound default other city station airport region reviews prices tickets seats payment summary ' +
    'packages holidays listing overview step passengers options extras'
  ).split(' '),
);

/** Whether a word stands where a place might, and is none. In capitals most short words are airports, as NAN and THE are. */
export function isNoPlace(word: string): boolean {
  return (
    NO_PLACE.has(word.toLowerCase()) && !/^(?!ANY|ALL|ADT|CHD|INF|ECO|WEB|APP|SEO|API)[A-Z]{3}$/.test(word)
  );
}

const PAGE_WORD = new RegExp(
  `(?<!\\p{L})${anyOf(`home(?:page)? banner newsletter e-?mail button btn header footer menu nav(?:bar)? sidebar widget modal
    pop-?up carousel campaign promo push organic direct referral cpc ppc sem social facebook google bing instagram affiliate
    partner meta landing checkout cart basket login signup page screen link deeplink share form search(?:box|bar|form)?
    results? srp serp list(?:ing)? details? web(?:site)? app ios android desktop server client internal external`)}(?!\\p{L})`,
  'iu',
);

/** Whether a text names a part of a site or a campaign, as tracking parameters called `from` and `origin` do. */
export function isPageWords(text: string): boolean {
  // Only names of places have spaces and capitals, as in "Hotel Direct Berlin".
  return (
    !/^\p{Lu}.* .*,|^\p{Lu}\S* \S+ /u.test(text) && PAGE_WORD.test(text.replace(/(?<=[a-z])(?=[A-Z])/g, ' '))
  );
}
