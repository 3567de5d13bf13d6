// Erasing a post or an author. The button works only once the reader has been shown what will go.

import { send } from "./api.js";
import { ask } from "./dialogs.js";
import { $, el, fill } from "./dom.js";
import { explain } from "./errors.js";
import { count } from "./format.js";
import { field, formDialog, select } from "./forms.js";
import { toast } from "./notices.js";
import { postList } from "./post-list.js";
import { refreshPage } from "./screens.js";
import { words } from "./words.js";

const say = words({
  title: ["Erase for good?", "Стереть навсегда?"],
  open: ["Erase…", "Стереть…"],
  what: ["What to erase", "Что стереть"],
  post: ["The post {id}", "Сообщение {id}"],
  postFrom: ["The post {id} from {source}", "Сообщение {id} из {source}"],
  author: ["All posts by {author}", "Все сообщения автора {author}"],
  looking: ["Looking for what would go…", "Ищем, что будет стёрто…"],
  willGo: ["This will go:", "Будет стёрто:"],
  from: ["{messages} from “{name}”", "{messages} из подписки «{name}»"],
  fromStream: [
    "{messages} from the stream that all subscriptions read",
    "{messages} из общего потока, который читают подписки",
  ],
  none: [
    "No such post is kept now. Check the spelling. Erasing would still keep such posts out if they came later.",
    "Таких сообщений сейчас нет. Проверьте написание. Если всё же стереть, они не будут приняты и позже.",
  ],
  warning: [
    "Headlines that were taken from them go too. Other people's reposts stay. This is for everybody, and cannot be undone.",
    "Взятые из них заголовки тоже исчезнут. Чужие репосты останутся. Это действует для всех, и отменить это нельзя.",
  ],
  erase: ["Erase", "Стереть"],
  erased: ["Erased: {places}.", "Стёрто: {places}."],
  barred: ["Nothing was there. Such posts will be kept out.", "Стирать было нечего. Такие сообщения не будут приняты."],
});
explain({ erasure_empty: ["Name a post or an author.", "Укажите сообщение или автора."] });
const PATIENCE_MS = 10 * 60_000;

const [choice, preview] = [el("div"), el("div.preview", { "aria-live": "polite" })];
const dialog = formDialog("erase-dialog", {
  title: say("title"),
  fields: [choice, preview, el("small", say("warning"))],
  submit: say("erase"),
  isDangerous: true,
});
const confirm = $(".primary", dialog);
let turn = 0;

const post = async (address, erasure) => (await send("POST", address, erasure, { patience: PATIENCE_MS })).json();

/** For a post in the story panel. An id that the browser has rounded would name another post. */
export function eraseButton({ id, source, author }) {
  const isExact = typeof id === "string" || Number.isSafeInteger(id);
  const erasures = [isExact && { id: String(id), source }, author && { author }].filter(Boolean);
  return erasures.length && el("button.quiet.erase", { onclick: () => askErasure(erasures) }, say("open"));
}

/** The reader chooses among `erasures`, each of which is {id, source} or {author}. */
export function askErasure(erasures, onErased) {
  const named = (one) => say(one.author ? "author" : one.source ? "postFrom" : "post", one);
  const which = select({ onchange: () => showPreview(erasures[which.value]) }, [...erasures.map(named).entries()]);
  fill(choice, erasures.length > 1 ? field(say("what"), which) : el("b", named(erasures[0])));
  ask(dialog, {}, async () => {
    const gone = places(await post("api/erasures", erasures[which.value]));
    toast(gone.length ? say("erased", { places: gone.join("; ") }) : say("barred"));
    onErased?.();
    refreshPage();
  });
  showPreview(erasures[0]);
}

async function showPreview(erasure) {
  const mine = ++turn;
  confirm.disabled = true;
  fill(preview, el("p", say("looking")));
  const found = await post("api/erasures/preview", erasure).catch((error) => error);
  if (mine !== turn) return;
  if (found instanceof Error) return fill(preview, el("p", found.message));
  const lines = places(found).map((place) => el("li", place));
  fill(preview, el("p", say(lines.length ? "willGo" : "none")), el("ul.remarks", lines), postList(found.examples));
  confirm.disabled = false;
}

function places({ removed, stream }) {
  const each = Object.entries(removed).map(([name, n]) => say("from", { name, messages: count(n, "message") }));
  return stream ? [...each, say("fromStream", { messages: count(stream, "message") })] : each;
}
