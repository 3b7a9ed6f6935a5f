import type { Command } from 'commander';
import { addRulingCommand } from '../ruling-command.js';

export function register(program: Command): void {
  addRulingCommand(program, 'link', 'Rule that two cookies are one person');
}
