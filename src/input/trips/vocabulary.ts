// What sites call the parts of a trip. Names are matched in lower case, without digits or punctuation.

function names(cores: string, fillers: string): RegExp {
  return new RegExp(`^(?:${fillers}){0,2}(?:${cores})(?:${fillers}){0,3}$`);
}

const ANY = 'search|selected|sel|flight|trip|travel|journey|leg|slice|segment|hotel|q';

const PLACE_NOUN = 'iata|airport|apt|ap|port|city|station|stn|location|loc|place|point|address';
const PLACE = `${ANY}|${PLACE_NOUN}|code|name|id|text|outbound|out`;

/** Names that can hold a place, by which end of the trip it is. */
export const PLACE_NAMES = {
  origin: names(
    'origin|origination|orig|ori|org|from|departure|departing|depart|dep|dept|leaving|leavingfrom|boarding|' +
      'origen|origem|origine|partenza|salida|abflug|vertrek|von|desde|' +
      `(?:b|d|f|o|begin|start|source|src)(?:${PLACE_NOUN})|ocode|dcode`,
    PLACE,
  ),
  destination: names(
    'destination|destinations|dest|des|dst|to|arrival|arriving|arrive|arr|arv|goingto|' +
      'destino|destinazione|arrivee|arrivo|llegada|ziel|reiseziel|bestemming|aankomst|nach|hacia|' +
      `(?:e|a|t|end|target)(?:${PLACE_NOUN})|acode`,
    PLACE,
  ),
  pickUp: names('pickup|pulocation', PLACE),
  dropOff: names('dropoff|drop|dolocation', PLACE),
  /** These are believed only in pairs. */
  shortOrigin: /^(?:o|f|s|fr|fn|so|ds|de|da|van|src|source|start|out|outbound)$/,
  shortDestination: /^(?:d|t|z|a|tn|zo|as|para|naar|end|target)$/,
  /** A search box: a place if the URL is about travel. */
  searchBox: /^(?:ss|where|texttosearch)$/,
  somewhere: names(
    'city|location|locn|place|query|q|keyword|region|ville|ciudad|ort',
    'search|name|code|id|hotel',
  ),
};

const DATE = `${ANY}|date|dt|datetime|time|day|on|at|iso|str|of|departure|dep`;

/** Names that can hold a date. A hotel's `departure` is the end of the stay, so these two are kept apart. */
export const DATE_NAMES = {
  out: names(
    'checkin|chkin|cin|ci|outbound|outward|out|onward|start|begin|from|pickup|pu|leave|going|(?:b|d|o|s)date|dd|od|hd|db|' +
      'ida|aller|andata|hinflug|hinfahrt|anreise|entrada|heen|(?:fecha|data)(?:de)?(?:ida|entrada)',
    DATE,
  ),
  departure: names(
    'departure|departing|depart|dep|dept|dpt|std|partenza|(?:fecha)?salida|vertrek|abflug',
    DATE,
  ),
  arrival: names('arrival|arriving|arrive|arr|arrivee|arrivo|(?:fecha)?llegada|aankomst', DATE),
  back: names(
    'checkout|chkout|cout|co|return|returning|ret|rtn|inbound|inward|in|back|end|to|until|dropoff|drop|do|(?:r|e|i)date|rd|r|' +
      'volta|vuelta|regreso|retour|ritorno|r(?:u|ue)ck(?:flug|fahrt)|abreise|terug|(?:fecha|data)(?:de)?(?:volta|vuelta|regreso)',
    DATE,
  ),
  some: names('date|dates|daterange|dt|d|day|when|ridedate|doj|datum|fecha|data', ANY),
};

const COUNT = `${ANY}|num|number|no|nb|nr|n|of|count|cnt|qty|total|group|room|per|pax|passengers?|guests?|travell?ers?|v`;

/** Names that count people. A site may name one group twice, so each group is counted once. */
export const PARTY_NAMES = {
  adult: names('adults?|adts?|adlt|adl|adultos|adultes|adulti|erwachsene|volwassenen|apax', COUNT),
  child: names(
    'children|childs?|chds?|chld|cnn|kids?|ninos|enfants|bambini|kinder|kinderen|criancas|cpax',
    COUNT,
  ),
  infant: names(
    'infants?|infs?|inft|bab(?:y|ies)|bebes|neonati|ipax|lapinfants?|infants?(?:in|on)lap',
    COUNT,
  ),
  seatedInfant: names('ins|seatinfants?|infants?(?:in|on)seat', COUNT),
  youth: names('teens?|teenagers?|youths?|yth|youngadults?|yad', COUNT),
  senior: names('seniors?|snr', COUNT),
  student: names('students?', COUNT),
  childAges: names('(?:child|children|kids?)s?ages?', COUNT),
  everyone: names(
    'pax|px|ps|passengers?|guests?|travell?ers?|people|persons?|personen|pasajeros|passagers|seats|occupancy|party',
    `${COUNT}|type|size|info`,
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

export const NIGHTS_NAME = names('nights?|los|lengthofstay|noches|nuits', COUNT);
export const CABIN_NAME = /cabin|class|klasse|^(?:cls|s?c|seat(?:type)?)$/;
export const TRIP_TYPE_NAME = /^(?:(?:trip|journey|flight|search)(?:type)?|type)$/;
export const ROUND_TRIP_NAME = /^(?:is)?(?:return|roundtrip|rtn|rt)$/;

/** A name with one of these words is about something else, whatever its last word. */
export const OTHER_SUBJECT =
  /^(?:utm|ref|referr?er|url|uri|redirect|price|budget|min|max|birth|created|updated|expiry|expires|valid|promo|campaign|ad|sort|currency|lang|language|country|prev|previous|last|recent|sale|filter|session|cache|page)$/;

/** Words that show a URL to be about travel. */
export const TRAVEL_WORD =
  /fl[iy]ght|fl[uü]g|\bfly|\bvols?\b|vuelo|\bvoos?\b|\bvoli\b|vlucht|\bair|aere[oa]|avia|fares?\b|\broutes?\b|train|\brail|\bbus\b|ferr(?:y|ies)|hotel|\bstays?\b|\bhomes\b|\bcars?\b|car-?(?:hire|rental)|booking|\btrips?\b|travel|transport|round-?trip|one-?way/i;

const NO_PLACE = new Set(
  (
    'any all anywhere everywhere null none undefined true false redacted nan and the for new top web www app api air fly ' +
    'bus car dyn faq seo php htm html asp aspx jsp pdf amp adt chd inf eco get set low home index search results result ' +
    'select book booking flight flights hotel hotels cars train trains deal deals offer offers cheap best from to list ' +
    'view page info help last next one way round trip trips fare fares date dates time map main shop find vol vols ' +
    'oneway one-way roundtrip round-trip return availability details detail rooms room rates calendar homes stays in at'
  ).split(' '),
);

/** Whether a word stands where a place might, and is none. In capitals most short words are airports, as NAN and THE are. */
export function isNoPlace(word: string): boolean {
  return NO_PLACE.has(word.toLowerCase()) && !/^(?!ANY|ALL|ADT|CHD|INF|ECO)[A-Z]{3}$/.test(word);
}

const PAGE_WORD =
  /(?:^|[^\p{L}])(?:home ?page|banner|newsletter|e-?mail|button|header|footer|menu|navbar|sidebar|widget|modal|pop-?up|carousel|campaign|promo|push|organic|direct|referral|cpc|social|facebook|google|instagram|affiliate|landing|checkout|cart|basket|login|signup|page|screen|link|form|search|results|web|website|app|ios|android|desktop|server|client|internal|external)(?![\p{L}])/iu;

/** Whether a text names a part of a site or a campaign, as tracking parameters called `from` and `origin` do. */
export function isPageWords(text: string): boolean {
  return PAGE_WORD.test(text);
}
