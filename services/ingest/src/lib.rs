//! The role that turns files and streams into GEO events.
