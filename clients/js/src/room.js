/**
 * @import { Handlers } from "./callbacks.js"
 * @import { Platform } from "./connection.js"
 * @import { Step, TickStep } from "./prediction.js"
 * @import { Values } from "./values.js"
 * @import { WasmSteps } from "./wasm.js"
 */
import { Callbacks, ROOM_CALLBACKS } from "./callbacks.js";
import { Client } from "./client.js";
import { CloseCode } from "./closing.js";
import { Facets, OBJECT_CALLBACKS, Objects } from "./objects.js";
import { CLOSED } from "./requests.js";
import { MAX_DELAY as MAX_FIXED_DELAY } from "./timeline.js";
import { thaw } from "./values.js";
import { encodeVariant } from "./variant.js";
import { loadSteps } from "./wasm.js";

/** The largest round trip that can be simulated, in seconds. */
const MAX_DELAY = 2;

/**
 * @param {unknown} text
 * @param {string} what
 */
function checked(text, what) {
  if (typeof text !== "string") throw new TypeError(`the ${what} must be a string`);
  return text;
}

/** A game on a server, as one player sees it. All times are seconds. */
export class Room {
  #callbacks;
  #client;
  // These outlast a session, and may be set before the first.
  /** @type {Map<string, Step>} */
  #steps = new Map();
  /** @type {Map<string, TickStep>} */
  #tickSteps = new Map();
  /** @type {WasmSteps | null} */
  #wasmSteps = null;
  /** @type {[name: string, value: Values] | null} */
  #held = null;
  #fixedDelay = 0;

  /**
   * @param {Platform} platform
   * @param {string} address a WebSocket URL
   * @param {{game?: string, choice?: string, options?: import("./messages.js").Options, credential?: string,
   *   keepTrying?: boolean}} [settings]
   */
  constructor(platform, address, { game, choice = "", options, credential = "", keepTrying = false } = {}) {
    this.#callbacks = new Callbacks(ROOM_CALLBACKS, platform.report);
    const facets = new Facets(new Callbacks(OBJECT_CALLBACKS, platform.report));
    /** @readonly The objects of a gateway's game. Any other game has none. */
    this.objects = new Objects(facets);
    const settings = {
      address,
      game,
      choice: checked(choice, "choice"),
      options,
      credential: checked(credential, "credential"),
      keepTrying,
    };
    this.#client = new Client(platform, this.#callbacks, settings, (session) => {
      session.facets = facets;
      session.fixedDelay = this.#fixedDelay;
      for (const [name, step] of this.#steps) this.#callbacks.guard(() => session.predict(name, step));
      for (const [name, step] of this.#tickSteps) this.#callbacks.guard(() => session.predictTicks(name, step));
      this.#callbacks.guard(() => this.#wasmSteps?.install(session));
      this.#callbacks.guard(() => this.#held && session.input(...this.#held));
    });
  }

  /**
   * Replaces what later connections log in with, such as a token that is about to expire.
   * @param {string} credential
   */
  set credential(credential) {
    this.#client.credential = checked(credential, "credential");
  }

  get status() {
    return this.#client.status;
  }

  /** Why the room closed, in words for people, or null while it has not. */
  get reason() {
    return this.#client.closing?.reason ?? null;
  }

  /** Why the room closed, as one of `CloseCode`, or null while it has not. */
  get closeCode() {
    return this.#client.closing?.code ?? null;
  }

  /** The name of the room that this player is in, such as "match/K7QX2M", or null before it has joined one. */
  get name() {
    return this.#client.session?.schema.room ?? null;
  }

  /** What others join this room by, with the choice `code/${room.code}`, or null if it has no code. */
  get code() {
    return this.#client.session?.schema.code || null;
  }

  /** This player's id, or null before the server has given one. It may change at each `arrive`. */
  get peer() {
    return this.#client.session?.schema.peer ?? null;
  }

  /** The room's clock, on which cooldowns end. It stands while the room is paused. */
  get now() {
    return this.#client.session?.clock.now ?? 0;
  }

  get paused() {
    return this.#client.session?.clock.paused ?? false;
  }

  /** The smoothed round trip, which includes a wait for the server's tick, or null before the first. */
  get roundTrip() {
    return this.#client.session?.clock.roundTrip ?? null;
  }

  /** How long after its arrival the server's word on other entities is drawn. It follows the link, unless it is fixed. */
  get delay() {
    const { session } = this.#client;
    return session ? session.timeline.delay / session.schema.rate : 0;
  }

  /** Fixes `delay`, at up to a second. 0 has it follow the link again. */
  get fixedDelay() {
    return this.#fixedDelay;
  }

  set fixedDelay(seconds) {
    if (!(Number.isFinite(seconds) && seconds >= 0 && seconds <= MAX_FIXED_DELAY)) {
      throw new RangeError(`fixedDelay must be a number of seconds from 0 to ${MAX_FIXED_DELAY}, not ${seconds}`);
    }
    this.#fixedDelay = seconds;
    if (this.#client.session) this.#client.session.fixedDelay = seconds;
  }

  /**
   * Call this once in each rendered frame, before drawing. It applies what has arrived, runs the callbacks, and
   * sends inputs and reports. While the calls stop, as in a hidden tab, the room does the same by itself, but
   * sends no input.
   */
  update() {
    this.#client.update();
  }

  /**
   * Adds a callback, and returns a function that removes it.
   * @template {keyof Handlers} Name
   * @param {Name} name
   * @param {Handlers[Name]} handler
   */
  on(name, handler) {
    return this.#callbacks.add(name, handler);
  }

  /**
   * The entities of a table, or of all tables, that there are at the moment which is drawn, by rising id.
   * @param {string} [table]
   */
  all(table) {
    return this.#client.fit.watch(() => this.#client.session?.all(table) ?? []);
  }

  /**
   * The first entity of a table that this player owns, or null.
   * @param {string} table
   */
  mine(table) {
    return this.all(table).find((entity) => entity.hasInputAuthority) ?? null;
  }

  /**
   * The entity that an id or a ref names, or null if this client does not see it.
   * @param {number} id
   */
  entity(id) {
    return this.#client.session?.entity(id) ?? null;
  }

  /**
   * Sends a request. It throws at once if the request does not fit the game's schema or is too large for the server,
   * or if the room is still connecting for the first time. The promise never rejects, so it may be ignored.
   * @param {string} name
   * @param {Values} [value] Fields that are left out are zero. A ref is an entity or its id.
   * @param {{to?: number}} [options] `to` is the one recipient of a relayed request.
   */
  ask(name, value = {}, { to = 0 } = {}) {
    const { session, fit } = this.#client;
    if (session) return fit.watch(() => session.ask(name, value, to));
    if (this.status === "closed") return Promise.resolve(CLOSED);
    throw new Error(`cannot ask for ${name} before the room's status is "connected"`);
  }

  /**
   * Sends an action to the worker that holds this player's body in a gateway's game. It throws and settles like
   * `ask`, and `ok` says that it has run and that what it changed is saved.
   * @param {Values} action such as `{action: "stance", value: 1}`. An `on` is the id of another object.
   */
  act(action) {
    return this.ask("Action", { value: encodeVariant(action, "the action") });
  }

  /**
   * Predicts the write=predict fields of the entities that an input drives and this player owns.
   * @param {string} input
   * @param {Step} step
   */
  predict(input, step) {
    if (typeof step !== "function") throw new TypeError(`the step for ${input} must be a function`);
    this.#client.session?.predict(input, step);
    this.#steps.set(input, step);
  }

  /**
   * Predicts what each tick does to this player's entities of a table, as for a projectile that a step has spawned.
   * @param {string} table
   * @param {TickStep} step
   */
  predictTicks(table, step) {
    if (typeof step !== "function") throw new TypeError(`the step for ${table} must be a function`);
    this.#client.session?.predictTicks(table, step);
    this.#tickSteps.set(table, step);
  }

  /**
   * Predicts with the server's own steps, which "deemster gen" has built to WebAssembly. The game plays without them until
   * they have loaded, so the promise need not be awaited. It rejects if they cannot be loaded, or do not fit the game that
   * is connected. With a later connection, such a misfit is logged.
   * @param {string | URL} url
   */
  async predictWasm(url) {
    this.#wasmSteps = await loadSteps(url);
    if (this.#client.session) this.#wasmSteps.install(this.#client.session);
  }

  /**
   * Holds an input, which is sent in every tick until another takes its place or null lets it go. Call it before
   * `update`. A press is pressed when it changes from false to true, and is then true in exactly one tick.
   * @param {string} name
   * @param {Values | null} value
   */
  input(name, value) {
    this.#client.session?.input(name, value);
    if (value !== null) this.#held = [name, thaw(value)];
    else if (this.#held?.[0] === name) this.#held = null;
  }

  /**
   * Makes the link worse, to try a game on a bad one. Lost frames and snapshots are dropped, and lost reliable
   * messages come late and in order.
   * @param {{delay?: number, loss?: number}} [conditions] `delay` is added to the round trip, and `loss` is the
   *   share of messages lost in each direction. One that is left out is 0.
   */
  simulate({ delay = 0, loss = 0 } = {}) {
    if (!(Number.isFinite(delay) && delay >= 0 && delay <= MAX_DELAY)) {
      throw new RangeError(`delay must be a number of seconds from 0 to ${MAX_DELAY}, not ${JSON.stringify(delay)}`);
    }
    if (!(Number.isFinite(loss) && loss >= 0 && loss <= 1)) {
      throw new RangeError(`loss must be a number from 0 to 1, not ${JSON.stringify(loss)}`);
    }
    Object.assign(this.#client.conditions, { delay, loss });
  }

  /** Leaves the game. The entities stay as they were last seen. */
  close() {
    this.#client.close(CloseCode.LEFT, "the client left");
  }
}
