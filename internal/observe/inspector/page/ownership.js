import { cell, element, h, muted, show, tag } from "./dom.js";

/** @typedef {import("./api.js").Field} Field */

/** @param {Field} field */
function bounds({ min, max, maxlen }) {
  const range =
    min !== null && max !== null
      ? `${min} to ${max}`
      : min !== null
        ? `at least ${min}`
        : max !== null && `at most ${max}`;
  return [range, maxlen !== null && `length up to ${maxlen}`].filter(Boolean).join(", ");
}

/** What a client writes stands out, and more so if nothing limits it. @param {Field} field */
function writer(field) {
  if (field.writer === "predicted") return [tag("server, from inputs", "note")];
  if (field.writer !== "owner" && field.writer !== "holder") return [field.writer];
  return [
    tag(field.writer, "warn"),
    field.ruled ? muted(" under a rule") : !bounds(field) && field.type !== "bool" && tag("unchecked", "bad"),
  ];
}

/** A narrow screen leaves out the dashes. @param {import("./dom.js").Child} child */
const cellOrDash = (child) => (child ? cell(child) : h("td", { class: "dash" }, muted("–")));

/** @param {import("./api.js").Room} room */
export function showOwnership({ tables }) {
  const groups = tables.map(({ name, sight, fields }) =>
    h(
      "tbody",
      {},
      h(
        "tr",
        { class: "group" },
        h(
          "th",
          { colspan: 7, scope: "rowgroup" },
          name,
          sight.length > 0 && muted(`Rows are seen by ${sight.join(", and of those by ")}`),
        ),
      ),
      fields.map((field) =>
        h(
          "tr",
          {},
          cell(field.name, field.audited && [" ", tag("audited")]),
          cell(writer(field)),
          cell(field.audience === "everyone" ? field.audience : tag(field.audience, "note")),
          cellOrDash(bounds(field)),
          cellOrDash(field.saved && tag("saved", "good")),
          cellOrDash(field.step),
          cell(muted(h("span", { class: "value" }, field.type))),
        ),
      ),
    ),
  );
  const headings = ["Field", "Written by", "Seen by", "Bounds", "Saved", "Step", "Type"].map((name) =>
    h("th", {}, name),
  );
  show(
    element("ownership"),
    tables.length > 0
      ? h("table", {}, h("thead", {}, h("tr", {}, headings)), groups)
      : h("p", { class: "empty" }, "The game has no tables."),
  );
}
