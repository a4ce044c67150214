// Tells whether a page still fits the game. A page declares nothing, so it is held to what it uses.

/** @import { Values } from "./values.js" */
import { Spelling, tripwire } from "./spelling.js";

/** @typedef {Map<string, string>} Shape The kind of each part of a declaration, by its path, such as ".pos.x". */

/** What a page can tell apart. */
const KINDS = { float32: "float", float64: "float", uint: "int", array: "list" };
/** A field's name. The others are what the language and libraries look for on any object. */
const FIELD = /^(?!(then|length|inspect|constructor)$)[a-z][a-z0-9_]*$/;

/**
 * @param {any} type as in WELCOME
 * @param {string} path
 * @param {Shape} shape
 */
function shapeOf(type, path = "", shape = new Map()) {
  const kind = String(type?.kind ?? "struct");
  shape.set(path, KINDS[/** @type {keyof typeof KINDS} */ (kind)] ?? kind);
  for (const field of listOf(type?.fields)) shapeOf(field?.type, `${path}.${field?.name}`, shape);
  if (type?.item) shapeOf(type.item, `${path}[]`, shape);
  return shape;
}

/** @type {(value: unknown) => any[]} */
const listOf = (value) => (Array.isArray(value) ? value : []);

/** @type {(shape: Shape | undefined) => string[]} */
const fieldsOf = (shape) => [...(shape?.keys() ?? [])].flatMap((path) => /^\.([^.[]+)$/.exec(path)?.[1] ?? []);

/**
 * Returns the shape of each declaration, by a name such as "table Fighter".
 * @param {Record<string, any>} welcome
 */
function shapesOf(welcome) {
  const shapes = /** @type {Map<string, Shape>} */ (new Map());
  for (const sort of ["table", "request", "event", "object"]) {
    for (const declared of listOf(welcome[`${sort}s`])) {
      if (!declared?.object) shapes.set(`${declared?.drives ? "input" : sort} ${declared?.name}`, shapeOf(declared));
    }
  }
  return shapes;
}

/** Compares what the page uses, as it was when the page first met it, with the present schema. It outlasts a session. */
export class Fit {
  /** @type {Map<string, Shape>} */
  #first = new Map();
  /** @type {Map<string, Shape>} */
  #present = new Map();
  /** @type {Set<string>} */
  #used = new Set();
  /** @type {Map<string, {prototype: object, getters: PropertyDescriptorMap, spelling: Spelling}>} */
  #guards = new Map();
  /** @type {WeakMap<object, Readonly<Values>>} */
  #views = new WeakMap();
  #stop;
  #report;

  /**
   * @param {(reason: string) => void} stop is told of each misfit
   * @param {(error: unknown) => void} report is told of each mistyped name
   */
  constructor(stop, report) {
    this.#report = report;
    this.#stop = (/** @type {string} */ problem) => stop(`the page does not fit the game: ${problem}`);
  }

  /**
   * Takes the schema of a new session, and tells whether the page fits it so far.
   * @param {Record<string, any>} welcome
   */
  learn(welcome) {
    const shapes = shapesOf(welcome);
    for (const used of this.#used) if (!this.#check(used, shapes)) return false;
    this.#present = shapes;
    this.#guards.clear();
    for (const [name, shape] of shapes) if (!this.#first.has(name)) this.#first.set(name, shape);
    return true;
  }

  /**
   * Notes that the page uses a declaration such as "table Fighter", or one field, as in "table Fighter.hp".
   * @param {string} name
   */
  use(name) {
    if (this.#used.has(name)) return;
    this.#used.add(name);
    this.#check(name, this.#present);
  }

  /**
   * A field that has gone from the top of a declaration is missed only where it is used.
   * @param {string} used
   * @param {Map<string, Shape>} shapes
   */
  #check(used, shapes) {
    const name = this.#first.has(used) ? used : used.split(".")[0];
    const [first, present] = [this.#first.get(name), shapes.get(name)];
    for (const [path, kind] of first ?? []) {
      const now = present?.get(path);
      const top = /^\.[^.[]*/.exec(path)?.[0];
      const unmissed = top && !present?.has(top) && name + top !== used && !name.startsWith("object ");
      if (now === kind || unmissed || (now && (now === "variant" || kind === "variant"))) continue;
      this.#stop(`the ${name}${path} ${now ? `was a ${kind}, and is now a ${now}` : "is gone"}`);
      return false;
    }
    return true;
  }

  /**
   * Runs what the page has called. A name that the game lacks stops the page, besides throwing.
   * @template T
   * @param {() => T} call
   */
  watch(call) {
    try {
      return call();
    } catch (error) {
      if (error instanceof TypeError && error.cause === "unknown name") this.#stop(error.message);
      throw error;
    }
  }

  /**
   * Returns a row or an event as the page gets it: the same, but that reading a field which the game lacks stops the page,
   * and a mistyped name is reported.
   * @param {string} name of its declaration
   * @param {Readonly<Values>} values
   */
  view(name, values) {
    let view = this.#views.get(values);
    if (!view) {
      const { prototype, getters } = this.#guards.get(name) ?? this.#guard(name);
      view = /** @type {Readonly<Values>} */ (Object.setPrototypeOf({ ...values }, prototype));
      this.#views.set(values, Object.freeze(Object.defineProperties(view, getters)));
    }
    return view;
  }

  /**
   * Has a step's own copy of a row or an input report a mistyped name.
   * @param {string} name of its declaration
   * @param {Values} copy
   * @returns {Values}
   */
  forStep(name, copy) {
    const { spelling } = this.#guards.get(name) ?? this.#guard(name);
    return Object.setPrototypeOf(copy, spelling.forStep);
  }

  /** @param {string} name */
  #guard(name) {
    this.use(name);
    const fields = fieldsOf(this.#present.get(name));
    const spelling = new Spelling(name, fields, this.#report);
    const miss = (/** @type {string} */ field) =>
      this.#stop(`it reads "${field}" of the ${name}, which has no such field; it has ${spelling.list}`);
    // One callback takes all events, and may well look for a field that an event has never had.
    const isRow = name.startsWith("table ");
    const getters = isRow ? {} : { ...spelling.getters };
    // These are enumerable, so that a copy of all fields counts as reading them.
    for (const field of fieldsOf(this.#first.get(name))) {
      if (!fields.includes(field)) getters[field] = { enumerable: true, get: () => miss(field) };
    }
    const guard = { prototype: isRow ? this.#tripwire(miss, spelling) : Object.prototype, getters, spelling };
    this.#guards.set(name, guard);
    return guard;
  }

  /**
   * Returns a prototype for rows, which is what catches a page that was stale before it first connected. It lets pass a
   * field that another table has, since code that handles several tables may look for that.
   * @param {(field: string) => void} miss
   * @param {Spelling} spelling
   */
  #tripwire(miss, spelling) {
    const tables = [...this.#present].filter(([name]) => name.startsWith("table "));
    const known = new Set(tables.flatMap(([, shape]) => fieldsOf(shape)));
    return tripwire((key) => {
      if (known.has(key)) return;
      if (FIELD.test(key)) {
        spelling.complain(key);
        miss(key);
      } else {
        spelling.check(key);
      }
    });
  }
}
