// All that the reader has chosen is in the address: #/NAME?range=&since=&until=&q=&hidden=&story=

export function route() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/s);
  const parameters = Object.fromEntries(new URLSearchParams(query));
  try {
    return { ...parameters, name: decodeURIComponent(path) };
  } catch {
    return { ...parameters, name: path };
  }
}

/** The address of the present view with some choices changed. `null` drops one. */
export function link(changes, from = route()) {
  const { name, ...parameters } = { ...from, ...changes };
  const query = new URLSearchParams(
    Object.entries(parameters).filter(([, value]) => value != null && value !== ""),
  );
  return `#/${encodeURIComponent(name)}${query.size ? `?${query}` : ""}`;
}

export const go = (changes, from) => location.assign(link(changes, from));

/** As `go`, but leaves no step for the Back button. */
export const correct = (changes, from) => location.replace(link(changes, from));
