import type { FeedEntry, Link } from '../../../../api/directory.js';
import type { Membership, Pair, Verdict } from '../../../../linking/decisions.js';
import { Draft, noTotals, TOLD, TRAVELLERS } from '../../../../linking/stored/draft.js';
import { EXACT } from '../../../../linking/stored/reach.js';
import {
  partnerIn,
  type Told,
  toldCodec,
  type ToldPair,
  travellerCodec,
  type TravellerRow,
} from '../../../../linking/stored/rows.js';
import { StoredLinker } from '../../../../linking/stored/stored-linker.js';
import type { Shortlist } from '../../../../matching/scorer.js';
import { notReady, pairOf } from '../../topic-directory.js';
import { Ledger } from '../ledger.js';
import { firstHead, type Head, headIn, LEDGER_NAME } from './head.js';
import type { LinkerContext, LinkerHost } from './host.js';
import { Mirror } from './mirror.js';

/** `links` stops after this many cookies. */
const SAMPLED_COOKIES = 50_000;

/**
 * Answers from the linker's tables, in any matcher. They follow the output topics by one commit, and so may name a
 * cookie that has just been erased.
 */
export class StoredLinks {
  private readonly ledger: Ledger;

  constructor(
    protected readonly host: LinkerHost,
    protected readonly context: LinkerContext,
  ) {
    this.ledger = new Ledger(context.redis, context.settings.prefix, LEDGER_NAME);
  }

  /** False while the tables are being built from the topics, when the other answers would be incomplete. */
  async isReady(): Promise<boolean> {
    return (await this.storedHead())?.isCaughtUp ?? false;
  }

  async membership(cookieId: string): Promise<Membership | undefined> {
    const { membership } = await this.told(cookieId);
    return membership && { cookieId, travellerId: membership.travellerId, since: membership.since };
  }

  async members(travellerId: string): Promise<string[]> {
    return (await this.traveller(travellerId)).members.sort();
  }

  /** The cookie that the id was made from comes first. */
  async heirsOf(travellerId: string): Promise<string[]> {
    return (await this.traveller(travellerId)).heirs;
  }

  async pairsOf(cookieId: string): Promise<Pair[]> {
    return (await this.told(cookieId)).pairs.filter(({ type }) => type === 'match').map(pairOf);
  }

  /** The last event of a pair, less its evidence. It may be a retraction. */
  async pair(cookieId: string, otherCookieId: string): Promise<ToldPair | undefined> {
    return (await this.told(cookieId)).pairs.find((pair) => partnerIn(pair, cookieId) === otherCookieId);
  }

  /** Every link of a small pool, and of a large one all the links of a sample of its travellers. */
  async *links(): AsyncGenerator<Link> {
    const seen = new Set<string>();
    let cursor: string | undefined;
    let cookies = 0;
    do {
      const page = await this.ledger.scan(TRAVELLERS, cursor);
      cursor = page.cursor;
      const draft = this.draft();
      const travellers = page.entries.flatMap(([travellerId, bytes]) => {
        const { members } = travellerCodec.decode(bytes.toString(), travellerId);
        if (seen.has(travellerId)) return [];
        cookies += members.length;
        if (members.length < 2) return [];
        seen.add(travellerId);
        return { travellerId, members };
      });
      await draft.told.load(travellers.flatMap(({ members }) => members));
      for (const { travellerId, members } of travellers) {
        for (const cookieId of members) {
          for (const pair of draft.told.get(cookieId).pairs)
            if (pair.type === 'match' && pair.cookieId === cookieId) yield { ...pairOf(pair), travellerId };
        }
      }
    } while (cursor !== undefined && cookies < SAMPLED_COOKIES);
  }

  /** Newest first. */
  recent(): Promise<FeedEntry[]> {
    return new Mirror(this.draft(), firstHead()).recent();
  }

  /** Two cookies are linked if that has been published. Undefined while there is no model. */
  verdict(cookieId: string, otherCookieId: string): Promise<Verdict | undefined> {
    return this.ask((linker) => linker.loadVerdict(cookieId, otherCookieId));
  }

  /** See `Linker.foresee`. Undefined while there is no model. */
  foresee(shortlist: Shortlist, minProbability?: number): Promise<Pair[] | undefined> {
    return this.ask((linker) => linker.loadForesight(shortlist, minProbability));
  }

  protected async storedHead(): Promise<Head | undefined> {
    return headIn(await this.ledger.heads());
  }

  private async ask<Answer>(
    question: (linker: StoredLinker) => Promise<Answer>,
  ): Promise<Answer | undefined> {
    const { control } = this.host;
    const model = this.host.model();
    if (model === undefined) return undefined;
    const head = await this.storedHead();
    if (!head?.isCaughtUp) throw notReady('the linker is reading its topics');
    const options = {
      model,
      settings: this.context.settings,
      reach: EXACT,
      rulingsOf: control.inForce.bind(control),
    };
    return question(new StoredLinker(new Draft(this.ledger, head.totals), options));
  }

  private draft(): Draft {
    return new Draft(this.ledger, noTotals());
  }

  private async told(cookieId: string): Promise<Told> {
    const [bytes] = await this.ledger.get(TOLD, [cookieId]);
    return toldCodec.decode(bytes?.toString(), cookieId);
  }

  private async traveller(travellerId: string): Promise<TravellerRow> {
    const [bytes] = await this.ledger.get(TRAVELLERS, [travellerId]);
    return travellerCodec.decode(bytes?.toString(), travellerId);
  }
}
