//! A clustered, multi-tenant MCP service for geographic events.
