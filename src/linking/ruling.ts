/** A person's ruling on a pair. It outranks the model, and becomes a label. */
export interface Ruling {
  kind: 'link' | 'unlink';
  cookieId: string;
  otherCookieId: string;
}
