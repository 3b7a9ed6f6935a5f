import { TOLD } from '../../../../linking/stored/draft.js';
import { partnerIn, toldCodec } from '../../../../linking/stored/rows.js';
import type { Tables } from '../tables.js';
import type { Head } from './head.js';

/** Some cookies of a pass. A traveller is decided whole, so only its first cookie is among the `firsts`. */
export interface Slice {
  all: Set<string>;
  firsts: string[];
}

/** Goes through all cookies. The head's pass moves on only when a page is done, so a new leader skips none. */
export class Sweep {
  private page: { cookies: [cookieId: string, isFirst: boolean][]; next: string | undefined } | undefined;

  constructor(private readonly tables: Pick<Tables, 'scan'>) {}

  /** Whether silence calls for a new pass, in place of any that is under way. */
  wantsCleanPass({ pass }: Head, under: string): boolean {
    return pass?.under !== under || !(pass.isClean || pass.isSecondTry);
  }

  begin(head: Head, under: string, isClean: boolean): void {
    head.pass = { under, isClean, isSecondTry: head.pass?.under === under };
    this.page = undefined;
  }

  /** Changes the head to what it must be once the slice has been decided. */
  async next(head: Head, most: number): Promise<Slice> {
    const { pass } = head;
    if (pass === undefined) return { all: new Set(), firsts: [] };
    const page = (this.page ??= await this.read(pass.cursor));
    const cookies = page.cookies.splice(0, most);
    if (page.cookies.length === 0) {
      [pass.cursor, this.page] = [page.next, undefined];
      if (page.next === undefined)
        [head.pass, head.sweptUnder] = [undefined, pass.isClean ? pass.under : undefined];
    }
    return {
      all: new Set(cookies.map(([id]) => id)),
      firsts: cookies.flatMap(([id, isFirst]) => (isFirst ? id : [])),
    };
  }

  private async read(cursor: string | undefined): Promise<NonNullable<Sweep['page']>> {
    const { entries, cursor: next } = await this.tables.scan(TOLD, cursor);
    const cookies = entries.map(([cookieId, bytes]): [string, boolean] => {
      const { pairs } = toldCodec.decode(bytes.toString(), cookieId);
      return [cookieId, !pairs.some((pair) => pair.type === 'match' && partnerIn(pair, cookieId) < cookieId)];
    });
    return { cookies, next };
  }
}
