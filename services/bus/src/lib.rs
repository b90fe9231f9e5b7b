//! Everything NATS: subjects, lanes, the event log, sessions and the catalog.
