// The button that ends the session. A server without a token has none.

import { get, send } from "./api.js";
import { $, el } from "./dom.js";
import { toast } from "./notices.js";
import { words } from "./words.js";

const say = words({
  sign_out: ["Sign out", "Выйти"],
  still_in: ["You are still signed in. {reason}", "Выйти не удалось. {reason}"],
});

const signOut = () =>
  send("DELETE", "api/session").then(
    () => location.reload(),
    (error) => toast(say("still_in", { reason: error.message })),
  );

async function offer() {
  const session = await get("api/session").catch(() => null);
  if (!session) addEventListener("subscriptions", offer, { once: true }); // when the server answers again
  else if (session.signed_in) $("#sidebar footer").append(el("button.quiet", { id: "sign-out", onclick: signOut }, say("sign_out")));
}

offer();
