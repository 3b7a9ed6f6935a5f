// Loaded into a process ahead of its own code. After SIGUSR2 the process stops itself just before its next
// Produce request, which is the worst moment for a pause and one that chance hardly ever finds.
import { writeSync } from 'node:fs';
import { Socket } from 'node:net';
import { Duplex } from 'node:stream';

const PRODUCE = 0;
let isArmed = false;

process.on('SIGUSR2', () => (isArmed = true));

/** A request starts with its size and its API key. */
const isProduce = (bytes) =>
  Buffer.isBuffer(bytes) &&
  bytes.length > 6 &&
  bytes.readInt32BE(0) === bytes.length - 4 &&
  bytes.readInt16BE(4) === PRODUCE;

Socket.prototype.write = function (bytes, ...rest) {
  if (isArmed && isProduce(bytes)) {
    isArmed = false;
    writeSync(2, 'paused before a send\n');
    process.kill(process.pid, 'SIGSTOP');
  }
  return Duplex.prototype.write.call(this, bytes, ...rest);
};
