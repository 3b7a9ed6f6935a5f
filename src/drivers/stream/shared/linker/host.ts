import type { RulingChange } from '../../../../linking/clustering/rulings.js';
import type { LinkingModel } from '../../../../linking/part.js';
import type { Explanation } from '../../../../matching/scorer.js';
import type { KafkaSettings } from '../../../../settings/groups/kafka.js';
import type { LinkingSettings } from '../../../../settings/groups/linking.js';
import type { RoleContext } from '../../context.js';
import type { ControlState } from '../../control-state.js';
import type { Stamp } from '../../matcher/shortlist-record.js';

export type LinkerContext = RoleContext<KafkaSettings & LinkingSettings>;

/** A cookie's last shortlist, whose stamp is missing in a tombstone, and the latest `scoredAt` of any so far. */
export type Reviewed = [cookieId: string, stamp: Stamp | undefined, newest: number];

/** What the shared pool's linker needs of the matcher that it lives in. */
export interface LinkerHost {
  model(): LinkingModel | undefined;
  /** Whether the consumer group has made this process the writer. */
  leads(): boolean;
  /** Whether decisions are to wait. Erasures never do. */
  isHeld(): boolean;
  /** Whether input is silent, and the shortlists topic holds every cookie's scores against the present pool. */
  isSettled(): boolean;
  readonly control: ControlState;
  readonly events: {
    on(name: 'forget', listener: (cookieId: string) => void): unknown;
    on(name: 'ruling', listener: (change: RulingChange) => void): unknown;
  };
  /** Resolves once `control` has all that its topic held at the time of the call. */
  syncControl(): Promise<void>;
  explain(pairs: [string, string][], reasons: number): Promise<(Explanation | undefined)[]>;
  /** Hears of all that is read from the shortlists topic, before its offsets are stored. */
  review(records: Reviewed[]): Promise<void>;
  /** Hears of the cookies whose shortlist on the topic names one that has left or been erased, at the same point. */
  rescore(cookieIds: string[]): Promise<void>;
}
