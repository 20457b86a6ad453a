declare module 'queuebank/lab' {
  export type MessageKind =
    | 'credit' // from the clearing bank to the payee's bank: onCredit
    | 'bounced' // to the clearing bank: onBounced
    | 'refund'; // from the clearing bank to the payer's bank: onRefund
}
