// kafkajs only deals partitions out by turns, which moves most of them whenever a member comes or goes.
import kafkajs from 'kafkajs';
import type { Member } from './kafka.js';

const { MemberMetadata, MemberAssignment } = kafkajs.AssignerProtocol;

/** What a member says of itself as it joins. */
interface Claim {
  note: string;
  partitions: number[];
}

/** Shares as even as can be, in which a member keeps as much as it can of what it has. */
export function shareOut(partitions: readonly number[], had: readonly (readonly number[])[]): number[][] {
  const free = new Set(partitions.toSorted((a, b) => a - b));
  const least = Math.floor(free.size / had.length);
  const quotas = had.map(() => least);
  const mostFirst = [...had.keys()].sort((a, b) => had[b].length - had[a].length);
  for (const member of mostFirst.slice(0, free.size % had.length)) quotas[member]++;
  const shares = had.map((): number[] => []);
  const fill = (member: number, from: Iterable<number>): void => {
    for (const partition of from)
      if (shares[member].length < quotas[member] && free.delete(partition)) shares[member].push(partition);
  };
  // The lowest stay first, as the owner of partition 0 has the most to lose.
  for (const member of mostFirst)
    fill(
      member,
      had[member].toSorted((a, b) => a - b),
    );
  for (const member of mostFirst) fill(member, free);
  return shares.map((share) => share.sort((a, b) => a - b));
}

function claimOf(memberMetadata: Buffer): Claim {
  return JSON.parse(String(MemberMetadata.decode(memberMetadata)?.userData)) as Claim;
}

const STICKY = 'tripstitch-sticky';

/** For a group with one topic. */
export function stickyAssigner(claim: () => Claim): kafkajs.PartitionAssigner {
  const version = 0;
  return ({ cluster }) => ({
    name: STICKY,
    version,
    protocol: ({ topics }) => ({
      name: STICKY,
      metadata: MemberMetadata.encode({ version, topics, userData: Buffer.from(JSON.stringify(claim())) }),
    }),
    async assign({ members, topics: [topic] }) {
      const partitions = cluster.findTopicPartitionMetadata(topic).map(({ partitionId }) => partitionId);
      const shares = shareOut(
        partitions,
        members.map(({ memberMetadata }) => claimOf(memberMetadata).partitions),
      );
      return members.map(({ memberId }, at) => ({
        memberId,
        memberAssignment: MemberAssignment.encode({
          version,
          assignment: shares[at].length > 0 ? { [topic]: shares[at] } : {},
          userData: Buffer.alloc(0),
        }),
      }));
    },
  });
}

/** None while the group is between two generations. */
export function membersOf({ state, protocol, members }: kafkajs.GroupDescription): Member[] {
  if (state !== 'Stable' || protocol !== STICKY) return [];
  return members.map(({ memberMetadata, memberAssignment }) => ({
    note: claimOf(memberMetadata).note,
    partitions: Object.values(MemberAssignment.decode(memberAssignment)?.assignment ?? {}).flat(),
  }));
}
