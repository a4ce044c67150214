// Tells a page of a field's name that it has mistyped, such as `state.Score`. Nothing here is in the way of a read of a
// real field. The error is reported and not thrown, since any library may look for any name on an object.

/** What the language and libraries are known to look for in camelCase. */
const PROBE = /^(to|is|has|node|tag|asymmetric|value|property)[A-Z]/;

/** @type {(word: string) => string} */
const capitalize = (word) => word.charAt(0).toUpperCase() + word.slice(1);

/**
 * Returns how Go and JavaScript would spell a field, such as MaxHp, MaxHP, maxHp and maxHP.
 * @param {string} field
 */
function respell(field) {
  const words = field.split("_").map(capitalize);
  const last = words[words.length - 1];
  const names = [words.join(""), words.slice(0, -1).join("") + (last.length <= 4 ? last.toUpperCase() : last)];
  return words.length === 1 ? names : names.flatMap((name) => [name, field.charAt(0) + name.slice(1)]);
}

/** The names of one declaration's fields. */
export class Spelling {
  /** @type {Set<string>} */
  #reported = new Set();
  #name;
  #report;

  /**
   * @param {string} name such as "table Fighter"
   * @param {string[]} fields
   * @param {(error: unknown) => void} report
   */
  constructor(name, fields, report) {
    this.#name = name;
    this.#report = report;
    this.list = fields.join(", ") || "none";
    const likely = fields.flatMap(respell).filter((key) => !fields.includes(key));
    /**
     * Getters for the likely mistakes, which are not enumerable. They suit an object that has to keep its prototype.
     * @type {PropertyDescriptorMap}
     */
    this.getters = Object.fromEntries(likely.map((key) => [key, { get: () => this.complain(key) }]));
    /** A prototype for what a step is given. A step may keep names of its own there. */
    this.forStep = tripwire((key) => {
      if (/^[A-Z]/.test(key) || likely.includes(key)) this.complain(key);
    });
  }

  /**
   * Takes a name that a row lacks. A row is frozen, so the page has put nothing there.
   * @param {string} key
   */
  check(key) {
    const hasCapital = /^([a-z][a-z0-9]*)?[A-Z]/.test(key);
    if (Object.hasOwn(this.getters, key) || (hasCapital && !PROBE.test(key))) this.complain(key);
  }

  /**
   * Reports each name once, since a page reads it in every frame.
   * @param {string} key
   */
  complain(key) {
    if (this.#reported.has(key)) return;
    this.#reported.add(key);
    const problem = `the ${this.#name} has no field "${key}"; it has ${this.list}`;
    this.#report(new TypeError(`${problem}. Fields are in snake_case, also inside a struct.`));
  }
}

/**
 * Returns a prototype that tells of each name which an object lacks, as that is read or set.
 * @param {(key: string) => void} miss
 */
export function tripwire(miss) {
  /** @type {ProxyHandler<object>} */
  const handler = {
    get(plain, key, receiver) {
      if (typeof key === "string") miss(key);
      return Reflect.get(plain, key, receiver);
    },
    set(plain, key, value, receiver) {
      if (typeof key === "string") miss(key);
      return Reflect.set(plain, key, value, receiver);
    },
  };
  return new Proxy({}, handler);
}
