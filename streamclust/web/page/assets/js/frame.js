// What stands around every screen: the list of subscriptions, the tabs and the header.

import { $, el, redraw } from "./dom.js";
import { compact } from "./format.js";
import { showEmpty } from "./notices.js";
import { link, route } from "./route.js";
import { chosenScreen, screens } from "./screens.js";
import { allSubscriptions, chosenSubscription, showState, whyNone } from "./subscriptions.js";
import { words } from "./words.js";

const say = words({ query: ["Matching {query}", "По запросу {query}"] });

export function showFrame() {
  const [screen, chosen] = [chosenScreen(), chosenSubscription()];
  const title = screen.shared ? screen.title : chosen?.name;
  showSidebar(screen, chosen);
  showTabs(screen);
  document.title = [!screen.shared && screen !== screens[0] && screen.title, title, "streamclust"]
    .filter(Boolean)
    .join(" · ");
  document.body.dataset.screen = screen.id;
  $("#content").hidden = !title;
  showEmpty($("#no-board"), title || !allSubscriptions() ? null : whyNone());
  redraw($("#name"), title, () => title);
  $("#summary").hidden = $("#heading .actions").hidden = screen.shared;
  if (!chosen) return;
  redraw(
    $("#summary"),
    chosen.query,
    () => chosen.query !== "*" && say("query", { query: el("code", chosen.query) }),
  );
  showState(chosen.state);
}

/** Another subscription opens on the same screen. */
function showSidebar(screen, chosen) {
  const from = screen.shared ? {} : { screen: route().screen };
  const entries = (allSubscriptions() ?? []).map(({ name, matched }) => [
    name,
    compact(matched),
    link({ name }, from),
  ]);
  const current = screen.shared ? null : chosen?.name;
  const moved = $("#subscriptions [aria-current] span")?.textContent !== current;
  redraw($("#subscriptions"), [entries, current], () =>
    entries.map(([name, matched, href]) =>
      el(
        "li",
        el(
          "a",
          { href, "aria-current": name === current ? "page" : null },
          el("span", name),
          el("small", matched),
        ),
      ),
    ),
  );
  if (moved) $("#subscriptions [aria-current]")?.scrollIntoView({ block: "nearest" });
}

/** Another screen opens on the same subscription and time range. */
function showTabs(chosen) {
  const { name, range, since, until } = route();
  const tab = (screen) =>
    el(
      screen.shared ? "a.shared" : "a",
      {
        href: link({ screen: screen === screens[0] ? null : screen.id, range, since, until }, { name }),
        "aria-current": screen === chosen ? "page" : null,
      },
      screen.title,
    );
  redraw($("#tabs"), [chosen.id, name, range, since, until], () => screens.map(tab));
}

addEventListener("subscriptions", showFrame);
