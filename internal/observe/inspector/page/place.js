// What is being looked at is in the address, so that links, Back and a reload all work.

/** @typedef {Record<string, string | number>} Changes An empty value removes its name. */

/** @param {string} name */
export const place = (name) => new URLSearchParams(location.hash.slice(1)).get(name) ?? "";

/**
 * A whole number from the address, or "" if there is none.
 * @param {string} name
 * @returns {number | ""}
 */
export const placeNumber = (name) => (/^\d{1,15}$/.test(place(name)) ? Number(place(name)) : "");

/** @param {Changes} changes */
export function href(changes) {
  const all = new URLSearchParams(location.hash.slice(1));
  for (const [name, value] of Object.entries(changes)) {
    if (value === "") all.delete(name);
    else all.set(name, String(value));
  }
  return `#${all}`;
}

/**
 * The attributes of a link that changes some parts of the address.
 * @param {Changes} changes
 */
export const link = (changes) => ({ href: href(changes), "data-changes": JSON.stringify(changes) });

// A link was drawn for an earlier address. Followed as it is, a quick second click would undo the first.
addEventListener("click", (click) => {
  const clicked = click.target instanceof Element && click.target.closest("a[data-changes]");
  if (!clicked) return;
  const address = href(JSON.parse(clicked.getAttribute("data-changes") ?? ""));
  clicked.setAttribute("href", address);
  if (click.defaultPrevented || click.ctrlKey || click.metaKey || click.shiftKey || click.altKey) return;
  click.preventDefault(); // Firefox would follow it only in a later task
  location.assign(address);
});

/**
 * Goes there in place of the current entry of the history.
 * @param {Changes} changes
 */
export const go = (changes) => location.replace(href(changes));

/** Has the page drawn again now, rather than at the next poll. */
export const refresh = () => dispatchEvent(new Event("refresh"));
