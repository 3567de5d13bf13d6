// Draws the API's reference from its OpenAPI document.

import { $, el } from "./dom.js";

const { paths, components } = await (await fetch("openapi.json")).json();

const nameOf = (schema) => schema.$ref.split("/").pop();

function type(schema = {}) {
  if (schema.$ref) return el("a", { href: `#${nameOf(schema)}` }, nameOf(schema));
  if (schema.anyOf) return schema.anyOf.flatMap((one, index) => [index && " | ", type(one)].flat());
  if (schema.items) return ["list of ", type(schema.items)].flat();
  return schema.enum?.join(" | ") ?? schema.type;
}

const row = (name, schema, text = schema.description) =>
  el(
    "tr",
    el("td", el("code", name)),
    el("td", type(schema), schema.default != null && ` = ${JSON.stringify(schema.default)}`),
    el("td", text),
  );

const contentOf = (part) => Object.entries(part?.content ?? {});

function operation(path, method, { description, parameters = [], requestBody, responses }) {
  const [status, response] = Object.entries(responses)[0];
  const rows = [
    parameters.map((one) => row(one.name, one.schema, one.description)),
    contentOf(requestBody).map(([media, { schema }]) => row("body", schema, media)),
    contentOf(response).map(([media, { schema = {} }]) => row(`→ ${status}`, schema, media)),
  ];
  return el(
    "article.card",
    el("h3", el("b", method.toUpperCase()), path),
    el("p", description),
    el("table", rows),
  );
}

const shape = ([name, { description, properties = {} }]) =>
  el(
    "article.card",
    { id: name },
    el("h3", name),
    description && el("p", description),
    el(
      "table",
      Object.entries(properties).map((entry) => row(...entry)),
    ),
  );

$("main").append(
  ...Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map((entry) => operation(path, ...entry)),
  ),
  el("h2", "Shapes"),
  ...Object.entries(components.schemas).map(shape),
);
