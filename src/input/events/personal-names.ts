/**
 * What a parameter's name says of its value. Some names are personal whatever they hold. Others are also used
 * for flags, campaigns and products, so the value must look the part too.
 */
export type Sensitivity =
  | 'always'
  | 'address'
  | 'user_id'
  | 'if_id'
  | 'if_phone'
  | 'if_reference'
  | 'if_secret'
  | 'if_coordinate'
  | 'unless_venue'
  | 'never';

/** Stands where personal data was. */
export const REDACTED = 'redacted';

const PERSON =
  'first|last|middle|given|family|full|sur|fore|nick|maiden|user|login|display|passenger|pax|traveller|traveler|guest|' +
  'customer|contact|lead|holder|driver|member|billing|account|adult|child';
const NUMBER = '(?:ref(?:erence)?|num(?:ber)?|no|nr|nbr|code|id|locator)';

/** These are matched against the end of a name's words, run together, so `contact[E_MAIL_2]` is `contactemail`. */
const ALWAYS_ENDING = new RegExp(
  `(?:${[
    'e?mail(?:addr(?:ess)?|id|hash|sha|md)|email',
    `(?:${PERSON})names?|surname|cardholder`,
    'dateofbirth|birth(?:date|day)|streetaddress|addressline|(?:billing|home)address',
    'geburts(?:datum|tag)|geboortedatum|naissance|nacimiento|nascimento|nascita',
    'ipaddr(?:ess)?|remoteaddr(?:ess)?|forwardedfor|(?:client|user|remote|real)ip',
    `(?:passport|document|card|loyalty|member(?:ship)?|frequentfl[yi]er|ffp?|e?ticket)(?:num(?:ber)?|no|nr)|creditcard`,
    `(?:booking|reservation|confirmation|conf)${NUMBER}{1,2}|(?:order|itinerary|trip)(?:ref(?:erence)?|num(?:ber)?|no)`,
    `pnr${NUMBER}?|rec(?:ord)?loc(?:ator)?|buchungs(?:code|nummer)`,
    'pass(?:word|wd|code|phrase)|secret(?:key)?|credentials?|authorization|signature|samlresponse',
    '(?:api|access|auth|private|session)key|(?:access|refresh|auth|id|bearer|session|reset|login|security|csrf|xsrf|api|user)token',
    '(?:auth|verification|reset|security|access)code|jsessionid|phpsessid|aspsessionid',
  ].join('|')})$`,
);

/** These are too short to be told from the end of another word, so they must be the whole last word. */
const ALWAYS_WORD =
  /^(?:mail|courriel|correo|[fl]name|nom|prenom|vorname|nachname|nombre|apellidos?|cognome|dob|ssn|passport|iban|cvv|cvc|pwd?|pin|pincode|otp|jwt|auth|locator|localizador|rloc|ip|ipv|voornaam|achternaam|sobrenome)$/;
const ALWAYS_WHOLE = /^(?:pass|login|user)$/;
/** These two are personal whatever they hold too, but in a path they also name pages. */
const ADDRESS =
  /^(?:address|addr|street|postcode|zip|zipcode|plz|cep|adresse|direccion|indirizzo|strasse|straat|hausnummer)$/;
const ADDRESS_ENDING =
  /(?:post(?:al)?|zip)code|street(?:name|number|no)|house(?:number|no)|codepostal|codigopostal|postleitzahl/;
const USER_ID =
  /(?:(?:user|customer|cust|member|account|login|loyalty|subscriber)id|user(?:key|uuid)|(?:customer|account)(?:number|no))$/;
const PUBLIC_PLACE = /^(?:hotel|property|venue|airport|station|branch|store)$/;
const COORDINATE =
  /^(?:lat|latitude|lon|lng|long|longitude|latlon|latlng|latlong|coords?|coordinates|gps|geolocation)$/;
const VENUE =
  /\b(?:h[oô]tel|hostel|hostal|motel|resort|inn|suites?|apartments?|aparthotel|guesthouse|camping|spa|airport|station|bahnhof)s?\b/i;
const PHONE_WORD =
  /phone|^(?:tel|mobile?|cell|msisdn|whatsapp|sms|fax|telefono?|movil|celular|handy|ph|contact)(?:number|num|no)?$/;
const REFERENCE = /^(?:ref|reference|booking|reservation|confirmation|conf|order|orderid|bookingkey)$/;

/** Whether a word in a path or a list may be an airport or a route. OTP, PIN and DOB are all airports. */
export function mayBeAirport(word: string): boolean {
  return /^(?:[A-Za-z]{3}[-_])?[A-Za-z]{3}$/.test(word) && !/^(?:pnr|tel|api[-_]key)$/i.test(word);
}

export function wordsOf(name: string): string[] {
  return (
    name
      .normalize('NFD')
      .replace(/\p{M}/gu, '')
      .replace(/([a-z])([A-Z])/g, '$1 $2')
      .toLowerCase()
      .match(/[a-z]+/g) ?? []
  );
}

export function sensitivityOf(name: string): Sensitivity {
  const words = wordsOf(name.slice(-128));
  const joined = words.join('');
  const last = words.at(-1) ?? '';
  if (ALWAYS_ENDING.test(joined) || ALWAYS_WORD.test(last) || ALWAYS_WHOLE.test(joined)) return 'always';
  if (last === 'name' && /^(?:passengers|travell?ers|guests|adults|children)$/.test(words.at(-2) ?? ''))
    return 'always';
  // Snowplow's `_sp` carries a user id from site to site, and Segment's `ajs_trait_` a person's details.
  if (joined === 'token' || name === '_sp' || joined.startsWith('ajstrait')) return 'always';
  if (USER_ID.test(joined) || last === 'uid') return 'user_id';
  if ((ADDRESS.test(last) || ADDRESS_ENDING.test(joined)) && !words.some((word) => PUBLIC_PLACE.test(word)))
    return 'address';
  if (joined === 'name') return 'unless_venue';
  if (/^(?:member|customer|account|subscriber)$/.test(joined)) return 'if_id';
  if (COORDINATE.test(last)) return 'if_coordinate';
  if (words.some((word) => PHONE_WORD.test(word))) return 'if_phone';
  if (REFERENCE.test(joined)) return 'if_reference';
  return /^(?:code|key|sig|ticket)$/.test(joined) || last === 'token' ? 'if_secret' : 'never';
}

export function isPersonalValue(sensitivity: Sensitivity, value: string): boolean {
  switch (sensitivity) {
    case 'always':
    case 'address':
    case 'user_id':
      return value !== '' && !/^(?:true|false|null|[01])$/i.test(value);
    case 'unless_venue':
      return isPersonalValue('always', value) && !VENUE.test(value.replaceAll('_', ' '));
    case 'if_coordinate':
      // Two decimals are a kilometre.
      return /\d[.,]\d{3}/.test(value);
    case 'if_id':
      return /\d/.test(value) && isPersonalValue('always', value);
    case 'if_phone':
      return value.replace(/\D/g, '').length >= 6;
    case 'if_reference':
      return /^(?:[A-Z\d]{6}|[A-Z]{0,4}-?\d[A-Z\d-]{4,}|(?=.*\d)[A-Z\d]{5,13})$/.test(value);
    case 'if_secret':
      return value.length >= 16;
    case 'never':
      return false;
  }
}
