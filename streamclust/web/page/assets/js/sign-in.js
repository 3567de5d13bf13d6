// Trades the token for a cookie, and reloads the page that was asked for.

import { $ } from "./dom.js";
import { ApiError } from "./errors.js";
import { wordDocument, words } from "./words.js";

const say = words({
  sign_in: ["Sign in", "Войти"],
  token: ["Access token", "Токен доступа"],
  hint: ["Whoever runs this server has it.", "Он есть у того, кто запустил этот сервер."],
  wrong: ["That is not the token.", "Токен не подходит."],
});
// This form stands in for pages at several depths, so the address is relative to the script.
const SESSION = new URL("../../api/session", import.meta.url);
const form = $("form");

async function whyNot(response) {
  if (response?.status === 401) return say("wrong");
  return new ApiError(response?.status ?? 0, await response?.json().catch(() => ({}))).message;
}

form.onsubmit = async (event) => {
  event.preventDefault();
  const bytes = new TextEncoder().encode(form.token.value.trim()); // a header is bytes, not text
  const headers = { authorization: `Bearer ${String.fromCharCode(...bytes)}` };
  const response = await fetch(SESSION, { method: "POST", headers }).catch(() => null);
  if (response?.ok) location.reload();
  else $("output").value = await whyNot(response);
};

wordDocument(say);
document.title = `${say("sign_in")} · streamclust`;
