//! The fixtures of the MCP conformance suite.
