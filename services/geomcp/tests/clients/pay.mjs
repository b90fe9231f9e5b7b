// Pays in x402's HTTP form with the official fetch wrapper, alone and under the MCP client.
// Prints the receipts.
import assert from "node:assert/strict";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ExactEvmScheme } from "@x402/evm/exact/client";
import { decodePaymentResponseHeader, wrapFetchWithPayment, x402Client } from "@x402/fetch";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";

import { connect } from "./connect.mjs";

const { GEOMCP_URL, GEOMCP_KEY } = process.env;
const wallet = new ExactEvmScheme(privateKeyToAccount(generatePrivateKey()));
const payingFetch = wrapFetchWithPayment(fetch, new x402Client().register("eip155:*", wallet));
const headers = { Authorization: `Bearer ${GEOMCP_KEY}`, "Content-Type": "application/json" };
const product = { name: "calculate", arguments: { a: 6, b: 7, op: "multiply" } };

const search = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "search" } };
const body = JSON.stringify(search);
const response = await payingFetch(`${GEOMCP_URL}/mcp`, { method: "POST", headers, body });
assert.equal(response.status, 200);
assert.equal(JSON.parse((await response.json()).result.content[0].text).results.length, 3);
const receipts = [decodePaymentResponseHeader(response.headers.get("payment-response"))];

const paying = new Client({ name: "geomcp-tests", version: "1" });
const options = { fetch: payingFetch, requestInit: { headers } };
await paying.connect(
  new StreamableHTTPClientTransport(new URL(`${GEOMCP_URL}/mcp?x402=http`), options),
);
const result = await paying.callTool(product);
assert.equal(result.structuredContent.result, 42);
receipts.push(result._meta["x402/payment-response"]);
await paying.close();

// A client with no wallet is told the price, although the tool has an output schema.
const { client } = await connect();
await client.listTools();
assert.equal((await client.callTool(product)).structuredContent.accepts[0].amount, "250000");
await client.close();

console.log(JSON.stringify(receipts));
