// Why a row of a file, or a record of the topic, gave no message.

import { words } from "./words.js";

const REASONS = {
  empty: ["Empty", "Пустая запись"],
  not_json: ["Not valid JSON", "Некорректный JSON"],
  not_utf8: ["In another encoding", "Другая кодировка"],
  no_text: ["No text", "Нет текста"],
  too_large: ["Too large", "Слишком большой размер"],
  too_deep: ["Nested too deeply", "Слишком глубокая вложенность"],
  no_id: ["A deletion that names no post", "Удаление без указания сообщения"],
  unknown_post: ["A deletion of an unknown post", "Удаление неизвестного сообщения"],
  bare_repost: ["A repost without its original", "Репост без оригинала"],
  private: ["A direct message", "Личное сообщение"],
  extra_cells: ["More cells than the header has", "Ячеек больше, чем в заголовке"],
  not_routed: ["Not written by a router of this version", "Записано не маршрутизатором этой версии"],
  erased: ["Erased earlier", "Стёрто ранее"],
  other: ["Cannot be read", "Не удаётся прочитать"],
};
const say = words(REASONS);

export const reasonName = (reason) => say(reason in REASONS ? reason : "other");
