"""The tables, in a schema named `cockpit`, and what a member's role needs of them."""

from cockpit.ledger.redactions import Redacted

VERSION = 1
CHANNEL = "cockpit"
# One lock orders every append. It is advisory, so that a role which can't update anything can take it.
LOCK_KEY = int.from_bytes(b"cockpit")
# As one value, which no other index holds, so that the planner has no wrong one to choose.
THREAD_AND_KIND = "(thread || ' ' || kind)"

CREATE = f"""
DO $schema$ BEGIN
IF to_regclass('cockpit.version') IS NOT NULL THEN RETURN; END IF;
IF to_regnamespace('cockpit') IS NULL THEN CREATE SCHEMA cockpit; END IF;

CREATE TABLE cockpit.version AS SELECT {VERSION} AS version;
CREATE TABLE cockpit.events (
    seq bigint PRIMARY KEY CHECK (seq >= 0), kind text COLLATE "C" NOT NULL, thread text COLLATE "C",
    idem text COLLATE "C", envelope bytea NOT NULL, signature bytea NOT NULL
);
CREATE UNIQUE INDEX events_by_idem ON cockpit.events (idem) WHERE idem IS NOT NULL;
CREATE INDEX events_by_thread ON cockpit.events (thread, seq);
CREATE INDEX events_by_thread_and_kind ON cockpit.events ({THREAD_AND_KIND}, seq);
CREATE INDEX events_by_kind ON cockpit.events (kind, seq);
CREATE TABLE cockpit.bodies (seq bigint PRIMARY KEY, salt bytea NOT NULL, body bytea NOT NULL);
-- The planner's samples would outlive a redaction.
ALTER TABLE cockpit.bodies ALTER salt SET STATISTICS 0, ALTER body SET STATISTICS 0;
-- Unlogged, so that no screen reaches the write-ahead log or a standby.
CREATE UNLOGGED TABLE cockpit.presence (
    topic text COLLATE "C" PRIMARY KEY, until timestamptz NOT NULL, value bytea NOT NULL
);
ALTER TABLE cockpit.presence ALTER value SET STATISTICS 0;
-- Has a row while the lab lives in another store.
CREATE TABLE cockpit.fence (note text NOT NULL);

CREATE FUNCTION cockpit.refuse() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN RAISE 'the ledger is append-only'; END $$;
CREATE TRIGGER never_change BEFORE UPDATE OR DELETE OR TRUNCATE ON cockpit.events EXECUTE FUNCTION cockpit.refuse();
CREATE TRIGGER never_change BEFORE UPDATE OR TRUNCATE ON cockpit.bodies EXECUTE FUNCTION cockpit.refuse();

CREATE FUNCTION cockpit.admit() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        IF EXISTS (SELECT FROM cockpit.fence) THEN
            RAISE SQLSTATE 'CK001' USING MESSAGE = (SELECT min(note) FROM cockpit.fence);
        ELSIF NEW.seq > 0 AND NOT EXISTS (SELECT FROM cockpit.events WHERE seq = NEW.seq - 1) THEN
            RAISE 'event % would leave a gap', NEW.seq;
        END IF;
        RETURN NEW;
    END $$;
CREATE TRIGGER in_order BEFORE INSERT ON cockpit.events FOR EACH ROW EXECUTE FUNCTION cockpit.admit();

CREATE FUNCTION cockpit.account() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN
        IF (SELECT xmin FROM cockpit.events WHERE kind = '{Redacted.KIND}' ORDER BY seq DESC LIMIT 1)
            IS DISTINCT FROM pg_current_xact_id()::xid
        THEN
            RAISE 'the ledger is append-only: a body leaves only with the record of its redaction';
        END IF;
        RETURN NULL;
    END $$;
CREATE CONSTRAINT TRIGGER only_redacted AFTER DELETE ON cockpit.bodies INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION cockpit.account();

-- Writes the table afresh, without its dead rows. That takes its owner's rights.
CREATE FUNCTION cockpit.scrub() RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
    AS $$ BEGIN CLUSTER cockpit.bodies USING bodies_pkey; END $$;
REVOKE ALL ON FUNCTION cockpit.scrub FROM PUBLIC;
END $schema$
"""

GUARDS = {
    "events.never_change": "changes to envelopes",
    "events.in_order": "gaps",
    "bodies.never_change": "changes to bodies",
    "bodies.only_redacted": "the removal of bodies",
}
READER = ("USAGE ON SCHEMA cockpit", "SELECT ON ALL TABLES IN SCHEMA cockpit")
MEMBER = (
    *READER,
    "INSERT ON cockpit.events",
    "INSERT, DELETE ON cockpit.bodies",
    "INSERT, UPDATE, DELETE ON cockpit.presence",
    "EXECUTE ON FUNCTION cockpit.scrub",
)
