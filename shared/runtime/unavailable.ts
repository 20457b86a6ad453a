/** A passing failure. The same request, with the same key, may work later. */
export class Unavailable extends Error {}
