// What the forms that give orders share.
import { element, h, muted, show } from "./dom.js";
import { notify } from "./opening.js";
import { refresh } from "./place.js";

// The second click of a double one may land on what the first has put there: another row, or a dialog's button.
addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && event.target instanceof Element && event.target.closest("form button, td button")) {
      event.preventDefault();
      event.stopPropagation();
    }
  },
  true,
);

const [minute, hour, day] = [60, 3600, 86400];
const terms = {
  "10 minutes": 10 * minute,
  "1 hour": hour,
  "1 day": day,
  "7 days": 7 * day,
  "30 days": 30 * day,
  Ever: 0,
};

for (const select of document.querySelectorAll("select.term")) {
  for (const [name, seconds] of Object.entries(terms))
    select.append(h("option", { value: seconds, selected: seconds === day }, name));
}

/** @param {string} id */
export const choice = (id) => /** @type {HTMLSelectElement} */ (element(id)).value;

/**
 * Has a form give one order at a time, and say how that went.
 * @param {string} form
 * @param {string} result The id of the element for the outcome.
 * @param {(button: string) => Promise<string>} give It gets the value of the button that was pressed. An empty outcome closes
 *   the form's dialog.
 */
export function onOrder(form, result, give) {
  let giving = false;
  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    if (giving) return;
    giving = true;
    show(element(result), muted("Working…"));
    try {
      const outcome = await give(event.submitter?.getAttribute("value") ?? "");
      if (isCurrent()) show(element(result), outcome);
      if (isCurrent() && outcome === "") element(form).closest("dialog")?.close();
    } catch (error) {
      const { message } = /** @type {Error} */ (error);
      if (isCurrent()) show(element(result), h("span", { class: "bad" }, `Not done: ${message}`));
      else notify(`An earlier order was not done: ${message}`);
    }
    giving = false;
    refresh();
  }
  // By the time that an answer comes, the dialog may be about somebody else.
  const isCurrent = () => element(form).onsubmit === submit;
  element(form).onsubmit = submit;
}
