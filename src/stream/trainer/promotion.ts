import type { RehearsalOptions } from '../../training/links/rehearsal.js';
import type { Model } from '../../training/model.js';
import type { Profile } from '../../profiles/profile.js';
import { linkingSettings } from '../../settings/groups/linking.js';
import { loadSettings } from '../../settings/load.js';
import { assessModels } from '../../training/assess.js';

export interface Judgement {
  isNoWorse: boolean;
  /** Why, for the log and for `tripstitch models`. */
  note: string;
}

const points = (share: number): string => (100 * share).toFixed(1);

/** Sets a new model against the current one, on people whom neither learnt from. */
export async function judgeRefit(
  candidate: Model,
  current: Model | undefined,
  profiles: Profile[],
  options: RehearsalOptions = loadSettings(linkingSettings, {}),
): Promise<Judgement> {
  if (current === undefined) return { isNoWorse: true, note: 'no model to compare with' };
  if (candidate.version === current.version)
    return { isNoWorse: true, note: 'the same as the current model' };
  if (candidate.verified !== current.verified) {
    return candidate.verified
      ? { isNoWorse: true, note: `verified, where ${current.version} is not` }
      : { isNoWorse: false, note: `unverified, where ${current.version} is verified` };
  }
  // Its F1 may be as good, but it claims too much wherever few log in.
  if (candidate.loginShare && !current.loginShare)
    return { isNoWorse: true, note: `allows for how few log in, where ${current.version} does not` };
  // Without logins there are no people to hold out, and each model's own estimate must do.
  const [before, after] = candidate.verified
    ? await assessModels([current, candidate], profiles, {
        ...options,
        loginShare: candidate.loginShare?.estimate,
      })
    : [current.quality, candidate.quality];
  return {
    isNoWorse: after.f1 >= before.f1,
    note: `F1 ${points(after.f1)} against ${points(before.f1)} for ${current.version}`,
  };
}
