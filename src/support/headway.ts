/** How far a long step has come. */
export interface Headway {
  done: number;
  /** What is counted, in the singular. */
  unit: string;
  total?: number;
  /** Of the whole work, where that is known but the total is not. */
  share?: number;
}
