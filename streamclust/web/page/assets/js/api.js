// The server's API. Addresses are relative, so the page works under any prefix of a proxy.

import { ApiError } from "./errors.js";

const PATIENCE_MS = 60_000;

/** A path with a query. An array gives its parameter many times, and empty values are left out. */
export function withQuery(path, parameters) {
  const pairs = Object.entries(parameters).flatMap(([key, value]) => [value].flat().map((one) => [key, one]));
  const query = new URLSearchParams(pairs.filter(([, value]) => value != null && value !== ""));
  return query.size ? `${path}?${query}` : path;
}

/** The address of something that belongs to a subscription. */
export const at = (name, path = "", parameters = {}) =>
  withQuery(`api/subscriptions/${encodeURIComponent(name)}${path}`, parameters);

function unreachable() {
  throw new ApiError(0);
}

export async function request(address, options, patience = PATIENCE_MS) {
  const response = await fetch(address, { signal: AbortSignal.timeout(patience), ...options }).catch(unreachable);
  if (response.ok) return response;
  if (response.status === 401) location.reload(); // which shows the sign-in form
  throw new ApiError(response.status, await response.json().catch(() => ({})));
}

/** A post's id may be a number that JavaScript would round. */
const exactId = (key, value, context) =>
  key === "id" && typeof value === "number" && !Number.isSafeInteger(value) ? (context?.source ?? value) : value;

export const get = async (address, patience) =>
  JSON.parse(await (await request(address, {}, patience)).text().catch(unreachable), exactId);

export const send = (method, address, body, { headers, patience } = {}) =>
  request(address, { method, headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(body) }, patience);

/** The header that lets a change through only while its target still has this version. */
export const ifVersion = (version) => ({ "if-match": `"${version}"` });

/** Fetches before it saves, so that a refusal is shown and not saved as the file. True if the file is whole. */
export async function download(address, signal = AbortSignal.timeout(10 * PATIENCE_MS), method = "GET") {
  const response = await request(address, { signal, method });
  const link = document.createElement("a");
  link.download = decodeURIComponent(response.headers.get("content-disposition").split("''")[1]);
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), PATIENCE_MS);
  return !response.headers.has("streamclust-incomplete");
}
