//! The role that speaks MCP to clients.
