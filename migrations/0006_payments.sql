-- Prices, and the receipts of payments.

ALTER TABLE tenants ADD CONSTRAINT prices_need_an_address
    CHECK (coalesce(plan->'prices', '{}') = '{}' OR plan ? 'pay_to');

-- Prices are merged tool by tool, and a null removes one.
CREATE FUNCTION changed_plan(plan jsonb, changes jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE
    RETURN plan || changes || jsonb_build_object('prices', jsonb_strip_nulls(
        coalesce(plan->'prices', '{}') || coalesce(changes->'prices', '{}')));

-- One row for each payment whose settlement was begun.
CREATE TABLE receipts (
    -- The id of the call in the audit trail, and its time.
    call        uuid NOT NULL,
    at          timestamptz NOT NULL,
    version     bigint NOT NULL,
    amount      numeric NOT NULL,
    tenant      text COLLATE "C" NOT NULL REFERENCES tenants ON DELETE CASCADE,
    principal   text COLLATE "C" NOT NULL,
    tool        text COLLATE "C" NOT NULL,
    status      text NOT NULL CHECK (status IN ('unconfirmed', 'settled', 'failed')),
    reason      text NOT NULL,
    network     text NOT NULL,
    asset       text NOT NULL,
    pay_to      text NOT NULL,
    payer       text NOT NULL,
    nonce       text NOT NULL,
    transaction text NOT NULL,
    PRIMARY KEY (tenant, call)
);
CREATE INDEX ON receipts (tenant, principal, tool, at) INCLUDE (amount) WHERE status = 'settled';
