// The official x402 facilitator, which checks signatures, over a token contract kept in memory.
// The test steers it through /test, and has payments signed at /sign.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

import { x402Facilitator } from "@x402/core/facilitator";
import { authorizationTypes } from "@x402/evm";
import { ExactEvmScheme } from "@x402/evm/exact/facilitator";
import { generatePrivateKey, privateKeyToAccount } from "viem/accounts";

const USDC = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913";
const buyer = privateKeyToAccount(generatePrivateKey());
const spent = new Set();
const state = { fault: null, settles: 0, transfers: [] };

function simulate({ functionName, args: [from, , , , , nonce] }) {
  if (functionName !== "transferWithAuthorization") throw new Error(`no ${functionName} here`);
  if (spent.has(`${from}${nonce}`)) throw new Error("reverted: authorization is used or canceled");
  if (state.fault === "broke") throw new Error("reverted: transfer amount exceeds balance");
}

const chain = {
  getAddresses: () => [],
  getCode: async ({ address }) => (address.toLowerCase() === USDC.toLowerCase() ? "0x60" : "0x"),
  readContract: async (call) => simulate(call),
  async writeContract(call) {
    simulate(call);
    const [from, to, value, , , nonce] = call.args;
    spent.add(`${from}${nonce}`);
    state.transfers.push({ from, to, value: String(value), hash: generatePrivateKey() });
    return state.transfers.at(-1).hash;
  },
  async waitForTransactionReceipt() {
    while (state.fault === "no_block") await sleep(20);
    if (state.fault !== "slow_block") return { status: "success" };
    state.fault = null;
    throw new Error("timed out");
  },
};
const facilitator = new x402Facilitator().register("eip155:8453", new ExactEvmScheme(chain));

async function sign({ accepted, changes }) {
  const authorization = {
    from: buyer.address,
    to: accepted.payTo,
    value: accepted.amount,
    validAfter: "0",
    validBefore: String(Math.floor(Date.now() / 1000) + accepted.maxTimeoutSeconds),
    nonce: generatePrivateKey(),
    ...changes,
  };
  const signature = await buyer.signTypedData({
    domain: { ...accepted.extra, chainId: 8453, verifyingContract: accepted.asset },
    types: authorizationTypes,
    primaryType: "TransferWithAuthorization",
    message: authorization,
  });
  return { x402Version: 2, accepted, payload: { signature, authorization } };
}

async function answer(path, body) {
  if (path === "/test") return [200, Object.assign(state, body)];
  if (path === "/sign") return [200, await sign(body)];
  if (state.fault === "overloaded") return [503, "try later"];
  const asked = [body.paymentPayload, body.paymentRequirements];
  if (path === "/verify") return [200, await facilitator.verify(...asked)];
  state.settles += 1;
  return [200, await facilitator.settle(...asked)];
}

const server = createServer(async (request, response) => {
  const body = await json(request);
  if (state.fault === "dead" && request.url !== "/test") return request.socket.destroy();
  const [status, reply] = await answer(request.url, body);
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(reply));
});
server.keepAliveTimeout = 0;
await once(server.listen(0, "127.0.0.1"), "listening");
console.log(`http://127.0.0.1:${server.address().port}`);
