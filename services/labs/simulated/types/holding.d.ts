declare module 'queuebank/lab' {
  export type MessageKind =
    | 'debit-if-funded' // to the payer's bank: onDebit
    | 'confirmed' // to the clearing bank: onConfirmed
    | 'refused' // to the clearing bank: onRefused
    | 'release' // from the clearing bank to itself: onRelease
    | 'credit'; // to the payee's bank, which adds the amount

  export interface Books {
    /** The ids of the clearing bank's holding accounts, A3 and A4. */
    readonly holding: { readonly requested: string; readonly confirmed: string };
  }
}
