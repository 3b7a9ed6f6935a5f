/** Runs its steps one after another, in the order in which they were given. After a failure, all later ones fail. */
export class Turns {
  private last: Promise<unknown> = Promise.resolve();

  take<Input, Result>(
    input: Input | Promise<Input>,
    step: (input: Input) => Result | Promise<Result>,
  ): Promise<Result> {
    const result = Promise.all([input, this.last]).then(([ready]) => step(ready as Input));
    this.last = result;
    return result;
  }
}
