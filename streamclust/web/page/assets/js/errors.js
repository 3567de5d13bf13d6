// The server's refusals in the page's own words. Their `detail` is written for programmers, and is never shown.

import { words } from "./words.js";

const explanations = new Map();

/** Takes the phrases for some of the server's error codes. An error's `values` fill their slots. */
export function explain(phrases) {
  const say = words(phrases);
  for (const code of Object.keys(phrases)) explanations.set(code, (values) => say(code, values));
}

const say = words({
  silent: ["The server does not answer.", "Сервер не отвечает."],
  missing: ["That is no longer here.", "Этого здесь больше нет."],
  large: ["That is too large.", "Слишком большой размер."],
  often: ["That was too often. Wait a little, and try again.", "Слишком часто. Подождите немного и повторите."],
  refused: ["The server could not accept that.", "Сервер не смог это принять."],
  failed: ["Something went wrong on the server.", "На сервере что-то пошло не так."],
  query: ["{reason} The mistake is at the arrow: {excerpt}", "{reason} Ошибка отмечена стрелкой: {excerpt}"],
});
const BY_STATUS = { 0: "silent", 404: "missing", 413: "large", 429: "often", 502: "silent", 504: "silent" };

/** `status` is 0 when the server did not answer. */
export class ApiError extends Error {
  constructor(status, { code, values = {} } = {}) {
    const reason = explanations.get(code)?.(values) ?? say(BY_STATUS[status] ?? (status < 500 ? "refused" : "failed"));
    super(values.excerpt ? say("query", { reason, ...values }) : reason);
    Object.assign(this, { status, code, values });
  }

  get isOutage() {
    return this.status === 0 || this.status > 501;
  }
}

explain({
  redis_away: ["Redis is not available.", "Хранилище Redis недоступно."],
  wrong_tokens: [
    "Too many wrong tokens have come from your address. Try again in {seconds} {seconds|second|seconds}.",
    "С вашего адреса пришло слишком много неверных токенов. Повторите через {seconds} {seconds|секунду|секунды|секунд}.",
  ],
  unknown_subscription: ["There is no subscription “{name}”.", "Подписки «{name}» нет."],
  topic_away: ["The stream of messages is not available.", "Поток сообщений недоступен."],
  query_long: [
    "The query is longer than {most} characters.",
    "Запрос длиннее {most} {most|символа|символов|символов}.",
  ],
  query_empty: ["Write some words, or * for every message.", "Введите слова или *, чтобы получить все сообщения."],
  query_bar: ["Write OR instead of |.", "Вместо | напишите ИЛИ."],
  query_quote: ["A quotation mark has no pair.", "У кавычки нет пары."],
  query_word: ["A word or a phrase is missing.", "Не хватает слова или фразы."],
  query_unclosed: ["A closing bracket is missing.", "Не хватает закрывающей скобки."],
  query_unopened: ["An opening bracket is missing.", "Не хватает открывающей скобки."],
  query_deep: ["There are too many brackets inside one another.", "Слишком много вложенных скобок."],
  query_field: [
    "This word cannot stand before a colon. Put it in quotation marks.",
    "Это слово не может стоять перед двоеточием. Возьмите его в кавычки.",
  ],
  query_tone: [
    "Write tone:positive, tone:neutral or tone:negative.",
    "Напишите tone:positive, tone:neutral или tone:negative.",
  ],
  query_tone_subscribed: [
    "A subscription cannot ask for a tone, since a tone can be corrected later. Filter its stories by tone instead.",
    "В запросе подписки нельзя указать тональность: её могут исправить позже. Отберите сюжеты по тональности на странице.",
  ],
  edit_message_gone: ["This message is no longer kept.", "Это сообщение больше не хранится."],
  unknown_story: ["This story is not here. It may have expired.", "Такого сюжета нет. Возможно, срок его хранения истёк."],
  query_name_star: ["Write the whole name, without a star.", "Напишите имя целиком, без звёздочки."],
  query_name_empty: ["The name is empty.", "Имя не указано."],
  query_sign: ["Only letters and digits can be searched for.", "Искать можно только буквы и цифры."],
  query_link: ["Links cannot be searched for.", "Поиска по ссылкам нет."],
  query_distance: [
    "There is no search by distance. Use AND, or a phrase in quotation marks.",
    "Поиска по расстоянию нет. Используйте И или фразу в кавычках.",
  ],
  query_comma: ["Join words with OR or AND, not with punctuation.", "Соединяйте слова через ИЛИ либо И, а не знаками."],
  query_star: [
    "A star must end a word, after two letters or more.",
    "Звёздочка ставится в конце слова, хотя бы после двух букв.",
  ],
});
