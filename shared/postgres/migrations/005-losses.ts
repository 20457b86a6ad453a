// Adds `lost_by`, the node whose database lost commits. Format 4 named that node only in the text of `halt_reason`.
export const losses = `
ALTER TABLE node ADD compared_incarnation text NOT NULL DEFAULT '';
ALTER TABLE links ADD lost_by text;
UPDATE links SET lost_by = substring(halt_reason FROM 'database of ([^ ]+) has') WHERE halt_reason IS NOT NULL;

CREATE OR REPLACE VIEW node_and_links AS
SELECT
  (SELECT to_json(found) FROM (
    SELECT identity, nonce, entry_count AS "entryCount", transfer_count AS "transferCount",
           silent_banks AS "silentBanks", halted_banks AS "haltedBanks", compared_incarnation AS "comparedIncarnation",
           concat_ws('-', extract(epoch FROM pg_postmaster_start_time()),
                     (SELECT oid FROM pg_database WHERE datname = current_database()),
                     (SELECT xmin FROM migrations WHERE version = 1)) AS incarnation
    FROM node) found) AS node,
  (SELECT json_agg(found) FROM (
    SELECT peer, head, receipt, nq, token, skipped, halt_reason AS "haltReason", halt_token AS "haltToken",
           lost_by AS "lostBy"
    FROM links) found) AS links;
`;
