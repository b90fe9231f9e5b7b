apiVersion: v2
name: geomcp
description: A clustered, multi-tenant MCP service for geographic events
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.30.0-0"
