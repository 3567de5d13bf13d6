// The server's API. Addresses are relative, so the page works under any prefix of a proxy.

const PATIENCE_MS = 60_000;

/** `status` is 0 when the server did not answer. */
export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  get isOutage() {
    return this.status === 0 || this.status > 501;
  }
}

/** The address of something that belongs to a subscription. An array gives its parameter many times. */
export function at(name, path = "", parameters = {}) {
  const pairs = Object.entries(parameters).flatMap(([key, value]) => [value].flat().map((one) => [key, one]));
  const query = new URLSearchParams(pairs.filter(([, value]) => value != null && value !== ""));
  return `api/subscriptions/${encodeURIComponent(name)}${path}${query.size ? `?${query}` : ""}`;
}

async function request(address, options, patience = PATIENCE_MS) {
  const response = await fetch(address, { signal: AbortSignal.timeout(patience), ...options }).catch(() => {
    throw new ApiError(0, "The server does not answer");
  });
  if (response.ok) return response;
  if (response.status === 401) location.reload(); // which shows the sign-in form
  const { detail } = await response
    .json()
    .catch(() => ({ detail: `the server answered ${response.status}` }));
  throw new ApiError(response.status, detail[0].toUpperCase() + detail.slice(1));
}

export const get = async (address, patience) => (await request(address, {}, patience)).json();

export const send = (method, address, body) =>
  request(address, { method, headers: { "content-type": "application/json" }, body: JSON.stringify(body) });

/** Fetches before it saves, so that a refusal is shown and not saved as the file. True if the file is whole. */
export async function download(address) {
  const response = await request(address, {}, 10 * PATIENCE_MS);
  const link = document.createElement("a");
  link.download = decodeURIComponent(response.headers.get("content-disposition").split("''")[1]);
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), PATIENCE_MS);
  return !response.headers.has("streamclust-incomplete");
}
