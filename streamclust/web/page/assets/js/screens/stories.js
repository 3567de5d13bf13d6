// The screen of stories. Its markup is in index.html, and shows only while this screen is chosen.

import { clearBoard, refreshBoard } from "../board.js";
import "../edits.js";
import "../export.js";
import { addScreen } from "../screens.js";
import { words } from "../words.js";

const say = words({ title: ["Stories", "Сюжеты"] });

addScreen({
  id: "stories",
  title: say("title"),
  live: true,
  open() {
    clearBoard();
    return refreshBoard;
  },
});
