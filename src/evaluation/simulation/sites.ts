import type { Place } from './places.js';

export interface Search {
  from: Place;
  to: Place;
  departureDate: string;
  returnDate?: string;
  passengers: number;
  cabin: string;
}

export interface Site {
  host: string;
  productType: 'flight' | 'hotel' | 'car';
  /** A page that says nothing of a trip. */
  landing(language: string): string;
  /** Level 1 lists results, 2 shows an offer, and 3 is the checkout. */
  page(search: Search, level: number, offer: number): string;
}

const STEPS = ['', 'results', 'offer', 'checkout'];

function optional(prefix: string, value: string | undefined): string {
  return value === undefined ? '' : prefix + value;
}

function slug({ city }: Place): string {
  return encodeURIComponent(city.toLowerCase().replaceAll(' ', '-'));
}

/** All hosts are under `.example`, which is reserved. */
export const SITES: readonly Site[] = [
  {
    host: 'www.flights.example',
    productType: 'flight',
    landing: (language) => `/${language}/`,
    page: (search, level, offer) =>
      `/${STEPS[level]}?origin=${search.from.airport}&destination=${search.to.airport}` +
      `&departureDate=${search.departureDate}${optional('&returnDate=', search.returnDate)}` +
      `&adults=${search.passengers}&cabin=${search.cabin}${level > 1 ? `&offer=${offer}` : ''}`,
  },
  {
    host: 'fares.example',
    productType: 'flight',
    landing: () => '/deals',
    page: (search, level, offer) =>
      `/flights/${search.from.airport}-${search.to.airport}/${search.departureDate}` +
      `${optional('/', search.returnDate)}/${search.passengers}adults` +
      (level > 1 ? `/${STEPS[level]}/f${offer}` : '?sort=price'),
  },
  {
    host: 'www.stays.example',
    productType: 'hotel',
    landing: (language) => `/index.${language.toLowerCase()}.html`,
    page: (search, level, offer) =>
      `/hotels/${slug(search.to)}/${level > 1 ? `h${offer}/${STEPS[level]}` : 'list'}` +
      `?checkin=${search.departureDate}${optional('&checkout=', search.returnDate)}&guests=${search.passengers}`,
  },
  {
    host: 'book.airline.example',
    productType: 'flight',
    landing: (language) => `/${language.slice(0, 2)}/home`,
    page: (search, level) =>
      `/${search.from.country.toLowerCase()}/booking/step${level}?from=${search.from.airport}&to=${search.to.airport}` +
      `&depart=${search.departureDate}${optional('&return=', search.returnDate)}&pax=${search.passengers}`,
  },
  {
    host: 'cars.example',
    productType: 'car',
    landing: () => '/',
    page: (search, level, offer) =>
      `/hire/${slug(search.to)}/${STEPS[level]}?pickup=${search.departureDate}` +
      `${optional('&dropoff=', search.returnDate)}${level > 1 ? `&class=${offer % 7}` : ''}`,
  },
];
