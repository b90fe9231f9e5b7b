//! The role that runs the calls of its toolsets.
