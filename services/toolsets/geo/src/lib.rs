//! Tools, prompts and resources over GEO events.
