// A subscription's alert rules, what they would have raised, and its past alerts.

import { at, get, send } from "../api.js";
import { el, fill } from "../dom.js";
import { explain } from "../errors.js";
import { joined, moment } from "../format.js";
import { field, LANGUAGE_OPTIONS, select, zoneOptions } from "../forms.js";
import { longList } from "../long-list.js";
import { toast } from "../notices.js";
import { postCard } from "../post.js";
import { link } from "../route.js";
import { addScreen, refreshPage } from "../screens.js";
import { WHOLE } from "../selection.js";
import { words } from "../words.js";

const say = words({
  title: ["Alerts", "Оповещения"],
  rules: ["Rules", "Правила"],
  sensitivity: ["Sensitivity", "Чувствительность"],
  sensitivityHint: [
    "To a story's spike, and to more posts or more negative posts than is usual at that time of day.",
    "К всплеску сюжета и к необычному для этого времени суток числу сообщений, всех или негативных.",
  ],
  off: ["Off", "Выключена"],
  low: ["Low", "Низкая"],
  normal: ["Normal", "Обычная"],
  high: ["High", "Высокая"],
  watches: ["Watch queries", "Запросы на контроле"],
  watchesHint: [
    "One on a line, such as died or author:reuters. One matching post is enough to alert.",
    "По одному в строке, например умер или author:rbc. Для оповещения хватит одного сообщения.",
  ],
  sendTo: ["Send to", "Куда отправлять"],
  everywhere: ["All destinations, and any that are added later", "Всем получателям, включая будущих"],
  nowhere: [
    "Alerts are only listed here. To have them sent, ask whoever runs the server to add a destination.",
    "Оповещения видны только здесь. Чтобы они приходили, попросите администратора добавить получателя.",
  ],
  language: ["Language of letters", "Язык писем"],
  zone: ["Time zone of letters", "Часовой пояс в письмах"],
  undelivered: ["The last alert was not delivered: {failure}", "Последнее оповещение не доставлено: {failure}"],
  email: ["email", "почта"],
  telegram: ["Telegram", "Telegram"],
  slack: ["Slack", "Slack"],
  webhook: ["webhook", "вебхук"],
  gone: ["no longer in the settings", "больше нет в настройках"],
  save: ["Save", "Сохранить"],
  saved: ["The rules are saved", "Правила сохранены"],
  test: ["Try on past posts", "Проверить на истории"],
  testing: ["Replaying the kept posts…", "Проверяем на сохранённых сообщениях…"],
  tested: [
    "These rules would have raised {n} {n|alert|alerts}",
    "По этим правилам было бы {n} {n|оповещение|оповещения|оповещений}",
  ],
  testedHint: [
    "This is a replay of the posts that are still kept. Nothing was saved or sent.",
    "Проверены сообщения, которые ещё хранятся. Ничего не сохранено и не отправлено.",
  ],
  past: ["Past alerts", "Прошлые оповещения"],
  none: ["Nothing has raised an alert so far.", "Оповещений пока не было."],
  story: ["Spike", "Всплеск"],
  volume: ["Surge", "Наплыв"],
  negative: ["Negative surge", "Наплыв негатива"],
  watch: ["Watched", "На контроле"],
  number: ["No. {n}", "№ {n}"],
  follows: ["follows No. {n}", "продолжение № {n}"],
  posts: ["{n} {n|post|posts}", "{n} {n|сообщение|сообщения|сообщений}"],
  negativePosts: [
    "{n} negative {n|post|posts}",
    "{n} {n|негативное сообщение|негативных сообщения|негативных сообщений}",
  ],
  minutes: ["{posts} in {n} {n|minute|minutes}", "{posts} за {n} {n|минуту|минуты|минут}"],
  hours: ["{posts} in {n} {n|hour|hours}", "{posts} за {n} {n|час|часа|часов}"],
  inStory: ["One story had {posts}.", "В одном сюжете {posts}."],
  matched: ["{posts} matched “{watch}”.", "{posts} по запросу «{watch}»."],
  usual: ["{posts}, where about {n} is usual at this time of day.", "{posts}, а обычно в это время около {n}."],
  rare: ["{posts}, where fewer than 1 is usual at this time of day.", "{posts}, а обычно в это время меньше одного."],
  examples: ["Example posts ({n})", "Примеры сообщений ({n})"],
  erased: ["(erased)", "(стёрто)"],
});
explain({
  many_watches: [
    "There can be {most} watch queries. Join some with OR.",
    "Запросов может быть не больше {most}. Объедините часть через ИЛИ.",
  ],
  unknown_destination: [
    "The server no longer has the destination “{name}”.",
    "На сервере больше нет получателя «{name}».",
  ],
});
const SENSITIVITIES = ["off", "low", "normal", "high"];
const MOST_TRIED = 1000;

function open(root, name) {
  const [rules, trial] = [el("form.card.panel.rules"), el("section.card.panel.trial", { hidden: "", role: "status" })];
  const [past, none] = [longList((alert) => entry(alert, true)), el("p", { hidden: "" }, say("none"))];
  fill(root, rules, trial, el("section.card.panel.past", el("h2", say("past")), none, past.element));
  const address = at(name, "/alerts/rules");
  let shown, isTouched;
  rules.oninput = () => (isTouched = true);
  return async (_, load) => {
    const [saved, destinations, { alerts, total }] = await Promise.all([
      load(address),
      load("api/destinations"),
      load(at(name, "/alerts", { limit: past.limit })),
    ]);
    // A colleague's change is shown, unless that would wipe out what the reader is typing.
    if (!isTouched && shown !== JSON.stringify([saved, destinations])) {
      const focused = [...rules.elements].indexOf(document.activeElement);
      fillForm(rules, saved, destinations, {
        async save(chosen) {
          // Only what the reader has changed is saved, so that a colleague's change to another field stays.
          const isChanged = ([key, value]) => JSON.stringify(value) !== JSON.stringify(saved[key]);
          const changes = Object.fromEntries(Object.entries(chosen).filter(isChanged));
          await send("PUT", address, { ...(await get(address)), ...changes });
          [shown, isTouched] = [null, false];
          toast(say("saved"));
          refreshPage();
        },
        test: (chosen) => backtest(trial, name, chosen),
      });
      rules.elements[focused]?.focus({ preventScroll: true });
      shown = JSON.stringify([saved, destinations]);
    }
    past.show(alerts, total);
    none.hidden = total > 0;
  };
}

function fillForm(form, saved, destinations, { save, test }) {
  const sensitivity = select({}, SENSITIVITIES.map((one) => [one, say(one)]));
  const watches = el("textarea", { rows: 3, spellcheck: "false" }, saved.watches.join("\n"));
  const language = select({}, LANGUAGE_OPTIONS);
  const timezone = select({}, zoneOptions(saved.timezone));
  const [choice, problem] = [destinationChoice(saved.destinations, destinations), el("output", { role: "alert" })];
  const attempt = async (action, button, event) => {
    event.preventDefault();
    if (button.ariaDisabled) return;
    [problem.textContent, button.ariaDisabled] = ["", "true"];
    const chosen = {
      sensitivity: sensitivity.value,
      watches: watches.value.split("\n").filter((line) => line.trim()),
      destinations: choice.value(),
      language: language.value,
      timezone: timezone.value,
    };
    await action(chosen).catch((error) => (problem.textContent = error.message));
    button.ariaDisabled = null;
  };
  const [saving, testing] = [el("button.primary", say("save")), el("button", { type: "button" }, say("test"))];
  [sensitivity.value, language.value, timezone.value] = [saved.sensitivity, saved.language, saved.timezone];
  form.onsubmit = (event) => attempt(save, saving, event);
  testing.onclick = (event) => attempt(test, testing, event);
  fill(
    form,
    el("h2", say("rules")),
    el(
      "div.columns",
      field(say("sensitivity"), sensitivity, say("sensitivityHint")),
      field(say("watches"), watches, say("watchesHint")),
      choice.element,
      destinations.length && [field(say("language"), language), field(say("zone"), timezone)],
    ),
    problem,
    el("p.buttons", saving, testing),
  );
}

/** `value()` is the names that are ticked, or null for all. */
function destinationChoice(chosen, destinations) {
  const gone = (chosen ?? []).filter((name) => !destinations.some((one) => one.name === name));
  const listed = [...destinations, ...gone.map((name) => ({ name, kind: "gone" }))];
  const box = (checked) => Object.assign(el("input", { type: "checkbox" }), { checked });
  const [all, boxes] = [box(!chosen), listed.map(({ name }) => box(chosen?.includes(name) ?? true))];
  all.onchange = () => boxes.forEach((one) => (one.checked = all.checked));
  for (const one of boxes) one.onchange = () => (all.checked = false);
  const labels = listed.map(({ name, kind, failure }, index) => [
    el("label", boxes[index], el("span", name, " ", el("small", say(kind)))),
    failure && el("small.undelivered", say("undelivered", { failure })),
  ]);
  return {
    element: el(
      "fieldset",
      el("legend", say("sendTo")),
      listed.length ? [el("label", all, el("span", say("everywhere"))), labels] : el("small", say("nowhere")),
    ),
    value: () => (all.checked ? null : listed.filter((_, index) => boxes[index].checked).map(({ name }) => name)),
  };
}

async function backtest(panel, name, { sensitivity, watches }) {
  fill(panel, el("h2", say("testing"))).hidden = false;
  try {
    const answer = await send("POST", at(name, "/alerts/backtest", { limit: MOST_TRIED }), { sensitivity, watches });
    const { alerts, total } = await answer.json();
    const show = () => list.show(alerts.slice(0, list.limit), alerts.length);
    const list = longList(entry, { reload: show });
    fill(panel, el("h2", say("tested", { n: total })), el("small", say("testedHint")), list.element);
    show();
  } catch (error) {
    panel.hidden = true;
    throw error;
  }
}

/** A backtest numbers its stories afresh, so only an alert that `isReal` can link to its story. */
function entry(alert, isReal) {
  const { number, follows, examples } = alert;
  const headline = alert.headline === "(erased)" ? say("erased") : alert.headline;
  const facts = joined(moment(alert.ts), say("number", { n: number }), follows && say("follows", { n: follows }));
  return el(
    "div.alert",
    el("p", el("span.mark", { "data-reason": alert.reason }, say(alert.reason)), el("small", facts)),
    el("h3", { dir: "auto" }, isReal ? el("a", { href: link({ ...WHOLE, story: alert.story, ...postsOf(alert) }) }, headline) : headline),
    el("p", why(alert)),
    examples.length > 0 &&
      el("details", el("summary", say("examples", { n: examples.length })), examples.map((post) => postCard(post))),
  );
}

/** A surge lies in many stories, so its link also selects its time and tone, as the link in a letter does. */
function postsOf({ reason, since, ts }) {
  if (!["volume", "negative"].includes(reason) || !since) return {};
  return { screen: null, since: Math.floor(since), until: Math.ceil(ts) + 3600, tone: reason === "negative" ? reason : null };
}

function why({ reason, posts: n, since, ts, usual, watch }) {
  let posts = say(reason === "negative" ? "negativePosts" : "posts", { n });
  if (n > 1 && since && ts > since) {
    const minutes = Math.ceil((ts - since) / 60);
    posts = minutes < 120 ? say("minutes", { posts, n: minutes }) : say("hours", { posts, n: Math.round(minutes / 60) });
  }
  if (reason === "watch") return say("matched", { posts, watch });
  if (reason === "story") return say("inStory", { posts });
  return usual == null ? `${posts}.` : say(usual < 1 ? "rare" : "usual", { posts, n: Math.round(usual) });
}

addScreen({ id: "alerts", title: say("title"), style: "alerts.css", live: true, open });
