// The schedules that send a subscription's brief.

import { send } from "./api.js";
import { ask } from "./dialogs.js";
import { el, fill, icon, redraw } from "./dom.js";
import { explain } from "./errors.js";
import { joined, language, moment, timezone } from "./format.js";
import { field, formDialog, select, zoneOptions } from "./forms.js";
import { toast } from "./notices.js";
import { refreshPage } from "./screens.js";
import { words } from "./words.js";

const say = words({
  title: ["Schedules", "Расписания"],
  add: ["Add a schedule", "Добавить расписание"],
  none: ["No schedule sends this brief yet.", "Эта сводка пока не рассылается."],
  nowhere: [
    "To send briefs, ask whoever runs this server to name an email address or a chat in its settings.",
    "Чтобы рассылать сводки, попросите администратора указать в настройках сервера почту или чат.",
  ],
  covers: ["It covers {names}, in {language}.", "В сводку войдут: {names}. Язык — {language}."],
  day: ["Day", "День"],
  at: ["Time", "Время"],
  zone: ["Time zone", "Часовой пояс"],
  to: ["Send to", "Куда отправлять"],
  submit: ["Add", "Добавить"],
  remove: ["Remove", "Удалить"],
  removed: ["The schedule is removed.", "Расписание удалено."],
  when: ["{day} at {at} ({zone})", "{day} в {at} ({zone})"],
  next: ["next: {time}", "следующая: {time}"],
  sent: ["{name}: last sent {time}", "{name}: последняя отправлена {time}"],
  unsent: ["{name}: nothing sent yet", "{name}: пока не отправлялась"],
  failed: [
    "{name}: not delivered. The next try, {time}, will cover its posts too.",
    "{name}: не доставлена. Следующая попытка — {time}; пропущенные сообщения войдут в неё.",
  ],
  daily: ["Every day", "Каждый день"],
  mon: ["On Mondays", "По понедельникам"],
  tue: ["On Tuesdays", "По вторникам"],
  wed: ["On Wednesdays", "По средам"],
  thu: ["On Thursdays", "По четвергам"],
  fri: ["On Fridays", "По пятницам"],
  sat: ["On Saturdays", "По субботам"],
  sun: ["On Sundays", "По воскресеньям"],
});
explain({
  schedule_nowhere: ["Choose where to send it.", "Выберите, куда отправлять."],
  schedule_limit: ["There can be {most} schedules at most.", "Расписаний может быть не больше {most}."],
});
const SCHEDULES = "api/brief/schedules";
const DAYS = ["daily", "mon", "tue", "wed", "thu", "fri", "sat", "sun"];

const [covers, places] = [el("p"), el("div.choices")];
const dialog = formDialog("schedule-dialog", {
  title: say("add"),
  fields: [
    covers,
    field(say("day"), select({ name: "day" }, DAYS.map((day) => [day, say(day)]))),
    field(say("at"), el("input", { type: "time", name: "at", required: "" })),
    field(say("zone"), select({ name: "timezone" }, zoneOptions())),
    el("fieldset", el("legend", say("to")), places),
  ],
  submit: say("submit"),
});

/** `refresh(asked, load)` takes the names and the language of the brief on the screen, for a new schedule. */
export function schedulePanel(name) {
  const [add, list] = [el("button", { hidden: "" }, icon("plus"), say("add")), el("div")];
  const element = el("section.card.panel.schedules", el("div.bar", el("h2", say("title")), add), list);

  async function refresh(asked, load) {
    const [all, destinations] = await Promise.all([load(SCHEDULES), load("api/destinations")]);
    const own = all.filter((one) => one.names[0] === name);
    add.hidden = !destinations.length;
    add.onclick = () => askSchedule(asked, destinations);
    redraw(list, [own, destinations], () =>
      own.length ? el("ul.entries", own.map(row)) : el("small", destinations.length ? say("none") : say("nowhere")),
    );
  }
  return { element, refresh };
}

function row({ id, names, at, weekday, timezone, language: code, next, deliveries }) {
  const state = ([name, { sent, error, retry }]) =>
    error
      ? el("p.failed", say("failed", { name, time: moment(retry) }))
      : el("p", sent ? say("sent", { name, time: moment(sent) }) : say("unsent", { name }));
  const remove = () =>
    send("DELETE", `${SCHEDULES}/${id}`)
      .then(() => toast(say("removed")), (error) => toast(error.message))
      .then(refreshPage);
  return el(
    "li",
    el(
      "div",
      el("strong", say("when", { day: say(weekday ?? "daily"), at: at.slice(0, 5), zone: timezone })),
      el("p", joined(names.join(", "), language(code), say("next", { time: moment(next) }))),
      Object.entries(deliveries).map(state),
    ),
    el("button.quiet.danger", { onclick: remove }, say("remove")),
  );
}

function askSchedule(asked, destinations) {
  const box = ({ name }) => el("input", { type: "checkbox", value: name, checked: destinations.length > 1 ? null : "" });
  const boxes = destinations.map(box);
  fill(covers, say("covers", { names: asked.name.join(", "), language: language(asked.language) }));
  fill(places, boxes.map((one) => el("label", one, one.value)));
  ask(dialog, { at: "08:00", timezone }, async ({ day, at, timezone }) => {
    await send("POST", SCHEDULES, {
      names: asked.name,
      language: asked.language,
      weekday: day === "daily" ? null : day,
      at,
      timezone,
      destinations: boxes.filter((one) => one.checked).map((one) => one.value),
    });
    refreshPage();
  });
}
