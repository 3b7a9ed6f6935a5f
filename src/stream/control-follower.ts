import { EventEmitter } from 'node:events';
import type { RulingChange } from '../linking/clustering/rulings.js';
import type { KafkaSettings } from '../settings/groups/kafka.js';
import type { LinkingSettings } from '../settings/groups/linking.js';
import type { RoleContext } from './context.js';
import { ControlState } from './control-state.js';
import type { Follower } from './kafka/kafka.js';
import { decodeSetting, type SettingRecord } from './kafka/records/setting.js';
import { topicsOf } from './kafka/topics.js';

/** A matcher's copy of the control topic. */
export class ControlFollower extends EventEmitter<{
  forget: [cookieId: string];
  ruling: [change: RulingChange];
  audit: [];
  /** `linking` has changed. */
  linking: [];
}> {
  readonly state: ControlState = new ControlState();
  /** The settings in force. It is replaced when the threshold or the precision is changed. */
  linking: LinkingSettings;
  private readonly topic: string;
  private readonly follower: Follower;
  private hasNews = false;

  constructor(private readonly context: RoleContext<KafkaSettings & LinkingSettings & { shadow: boolean }>) {
    super();
    this.linking = context.settings;
    this.topic = topicsOf(context.settings).control;
    this.follower = context.kafka.follow({
      topics: [this.topic],
      onBatch: ({ records }) => {
        this.hasNews = true;
        for (const record of records) this.followAim(decodeSetting(record));
        for (const control of records.flatMap((record) => this.state.read(record) ?? [])) {
          if (control.kind === 'forget') this.emit('forget', control.cookieId);
          else if (control.kind === 'audit') this.emit('audit');
          else this.emit('ruling', control);
        }
      },
    });
    this.follower.done.catch(context.fail);
  }

  get lag(): number {
    return this.follower.lag(this.topic);
  }

  sync(): Promise<void> {
    return this.follower.sync();
  }

  /** Deletes the rulings, and the mentions in the audit record, of forgotten cookies. */
  async cleanUp(): Promise<void> {
    if (!this.hasNews) return;
    const records = this.state.cleanUp(this.topic);
    this.hasNews = records.length > 0;
    await this.context.kafka.send(records);
  }

  stop(): Promise<void> {
    return this.follower.stop();
  }

  /** A shadow stays with what it was started to try. */
  private followAim(record: SettingRecord | undefined): void {
    if (record?.name !== 'threshold' || this.context.settings.shadow) return;
    const { threshold, precision } = record.values;
    if (threshold === this.linking.threshold && precision === this.linking.precision) return;
    this.linking = { ...this.linking, threshold, precision };
    this.emit('linking');
  }
}
