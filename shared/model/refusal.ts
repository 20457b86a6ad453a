/** Input or a setting that cannot be used. Its message is the one line that the user sees. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
}
