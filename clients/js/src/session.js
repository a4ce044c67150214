/**
 * @import { Callbacks } from "./callbacks.js"
 * @import { Fit } from "./fit.js"
 * @import { Moment } from "./moments.js"
 * @import { Facets } from "./objects.js"
 * @import { Outcome } from "./requests.js"
 * @import { Change, Row } from "./row.js"
 * @import { Schema } from "./schema.js"
 * @import { GameEvent } from "./snapshot.js"
 * @import { Values } from "./values.js"
 */
import { Malformed } from "./bytes.js";
import { Clock, Pacer } from "./clock.js";
import { splitControls } from "./controls.js";
import { Entity } from "./entity.js";
import { encodeFrame, encodeRequest } from "./messages.js";
import { Moments } from "./moments.js";
import { Prediction } from "./prediction.js";
import { Replica } from "./replica.js";
import { Reports } from "./reports.js";
import { CLOSED, Requests, TOO_MANY, UNKNOWN } from "./requests.js";
import { sendable } from "./schema.js";
import { MAX_DELAY, Timeline } from "./timeline.js";
import { encode, equal, named, struct } from "./values.js";

/** One player's stay in a room, over any number of connections. It is given messages and the time, in seconds. */
export class Session {
  /** @type {Facets | null} */
  facets = null;
  /** The game's delay in seconds, or 0 for one that follows the link. */
  fixedDelay = 0;
  #callbacks;
  #send;
  #replica;
  #moments;
  #pacer;
  #prediction;
  #reports;
  #requests = new Requests();
  /** @type {string[]} The presses of a gateway's input that were true when the game last gave it. */
  #downControls = [];
  #frames = 0;
  #ended = false;
  /** Whether inputs are being numbered. */
  #playing = false;
  /** @type {number | null} */
  #time = null;
  /** @type {WeakMap<Row, Entity>} */
  #entities = new WeakMap();
  /** @type {Map<Row, Readonly<Values>>} */
  #shown = new Map();

  /**
   * @param {Schema} schema
   * @param {Callbacks} callbacks
   * @param {Fit} fit
   * @param {(message: Uint8Array) => void} send may drop the message while there is no connection
   */
  constructor(schema, callbacks, fit, send) {
    this.fit = fit;
    this.schema = schema;
    this.clock = new Clock(schema.rate);
    this.timeline = new Timeline(schema.rate);
    this.#callbacks = callbacks;
    this.#send = send;
    this.#replica = new Replica(schema);
    this.#moments = new Moments(schema);
    this.#pacer = new Pacer(schema.rate);
    this.#prediction = new Prediction(schema, fit, (work) => callbacks.guard(work));
    this.#reports = new Reports(schema);
  }

  /** @param {Row} row */
  #entity(row) {
    const entity = this.#entities.get(row) ?? new Entity(row, this);
    this.#entities.set(row, entity);
    return entity;
  }

  /**
   * Returns a row's values as the page gets them.
   * @param {Row} row
   * @param {Readonly<Values>} values
   */
  view({ table }, values) {
    return table.object ? values : this.fit.view(table.label, values);
  }

  /**
   * It finds one that has yet to appear too, since a newest state may name it.
   * @param {number} id
   */
  entity(id) {
    const row = this.#moments.appeared.get(id) ?? this.#replica.rows.get(id);
    return row ? this.#entity(row) : null;
  }

  /** @param {string} [name] of a table */
  all(name) {
    const table = name === undefined ? null : named(this.schema.tables, name, "the game has no table");
    if (table) this.fit.use(table.label);
    const rows = [...this.#moments.appeared.values()].filter((row) => !table || row.table === table);
    return rows.sort((a, b) => a.id - b.id).map((row) => this.#entity(row));
  }

  /**
   * Applies a snapshot, and tells the game of what does not wait.
   * It throws Malformed before it has changed anything, or not at all.
   * @param {Uint8Array} message
   * @param {number} time of its arrival
   */
  receive(message, time) {
    const snapshot = this.#replica.decode(message);
    if (!snapshot) return;
    const { rows, step: applied } = this.#replica;
    this.clock.sample(snapshot, time);
    this.clock.advance(time);
    this.#pacer.slow = snapshot.tooFast;
    const { guesses } = this.#prediction;
    const events = snapshot.events.filter(
      (event) => isForTheGame(event) && !guesses.match(`event ${event.name}`, event.input),
    );
    const changes = this.#replica.apply(snapshot, this.timeline.shown, (row) =>
      this.#adopt(row, snapshot.spawnedBy?.get(row.id) ?? 0),
    );
    const moment = { step: snapshot.step, events, ...changes };
    this.#reports.reconcile(rows, snapshot.frame);
    const corrections = this.#prediction.reconcile(rows, snapshot);
    this.#requests.judge(snapshot);
    this.#shown.clear();

    const isUrgent = applied === 0 || this.#moments.isUrgent(moment);
    const local = isUrgent ? null : this.#moments.takeLocal(moment);
    this.#moments.add(moment);
    if (local) this.#tell(local);
    this.#tellUntil(isUrgent ? Infinity : moment.step - 2 * MAX_DELAY * this.schema.rate); // which bounds what waits
    this.#tellGuesses();
    for (const [row, distance] of corrections) this.#callbacks.emit("correction", this.#entity(row), distance);
  }

  /**
   * Has a predicted spawn become a new row of the server's, and returns it if there is one.
   * @param {Row} row
   * @param {number} input
   */
  #adopt(row, input) {
    const ours = this.#prediction.guesses.match(row.table.label, input)?.row;
    if (ours && this.#moments.appeared.delete(ours.id)) this.#moments.appeared.set(row.id, ours);
    return ours?.become(row);
  }

  /** Shows the rows that steps have spawned, plays what they have emitted, and hides the rows that they have removed. */
  #tellGuesses() {
    if (this.#ended) return;
    const news = this.#prediction.takeNews();
    for (const row of news.spawned) row.hidden = false;
    this.#tell(news);
    for (const row of news.gone.filter(({ id }) => this.#moments.appeared.has(id))) {
      this.#remove(row);
      row.hidden = true;
    }
    this.#prediction.forgetEnded();
  }

  /** Tells the game of all that waits. */
  catchUp() {
    this.#tellUntil(Infinity);
  }

  /**
   * Tells the game of the moments up to a step, and settles the requests that wait for nothing more.
   * @param {number} step
   */
  #tellUntil(step) {
    for (const moment of this.#moments.until(step)) {
      this.#tell(moment);
      this.#requests.settle(moment.step);
      for (const row of moment.gone) this.#remove(row);
    }
    if (!this.#moments.hasNews) this.#requests.settle(Infinity);
  }

  /**
   * Has everything show a moment, and then makes its callbacks but for the removals.
   * @param {Moment} moment
   */
  #tell({ spawned, changed, events }) {
    for (const row of spawned) this.#moments.appeared.set(row.id, row);
    for (const change of changed) change.row.show(change);
    this.#shown.clear();
    for (const { table } of spawned) if (table.object) this.fit.use(table.label);
    const announceObjects = this.facets?.merge(this, [...spawned, ...changed.map(({ row }) => row)]);

    for (const row of spawned) this.#callbacks.emit("spawn", this.#entity(row));
    for (const change of changed) if (!change.row.hidden) this.#announce(change);
    announceObjects?.();
    for (const event of events) this.#deliver(event);
  }

  /** @param {Change} change */
  #announce({ row, old, version: { meta, state } }) {
    const entity = this.#entity(row);
    if (meta.jumps !== old.meta.jumps) this.#callbacks.emit("jump", entity);
    if (meta.owner !== old.meta.owner) this.#callbacks.emit("owner", entity, old.meta.owner);
    if (meta.parent !== old.meta.parent) this.#callbacks.emit("parent", entity, old.meta.parent);
    for (const { name } of row.table.columns) {
      const [value, had] = [state[name], old.state[name]];
      if (equal(value, had) || !this.#callbacks.hears("change")) continue;
      if (!row.table.object) this.fit.use(`${row.table.label}.${name}`);
      this.#callbacks.emit("change", entity, name, value, had);
    }
  }

  /** @param {GameEvent} event */
  #deliver({ name, value, from }) {
    if (this.#callbacks.hears("event"))
      this.#callbacks.emit("event", name, this.fit.view(`event ${name}`, value), from);
    const entity = name === "Authority" && this.entity(value.entity);
    if (entity) this.#callbacks.emit("authority", entity, value.holder, value.token);
    const facet = name === "Signal" && this.#moments.appeared.get(value.on);
    if (facet) this.facets?.signal(facet, value);
  }

  /** @param {Row} row */
  #remove(row) {
    if (row.hidden) return;
    this.#moments.appeared.delete(row.id);
    this.#callbacks.emit("remove", this.#entity(row));
    this.facets?.leave(row);
  }

  /**
   * Moves the clock and the timeline on, and numbers the inputs and sends the frames that are due.
   * @param {number} time
   * @param {{connected: boolean, attended: boolean}} now An input is held only while the game attends to it.
   */
  advance(time, { connected, attended }) {
    const seconds = time - (this.#time ?? time);
    this.#time = time;
    this.clock.advance(time);
    this.#prediction.fade(seconds);
    const { rate } = this.schema;
    if (this.#replica.step > 0) this.timeline.advance(time * rate, this.#replica.step, this.fixedDelay * rate);
    this.#shown.clear();
    this.#tellUntil(attended ? this.timeline.shown : Infinity); // a hidden tab draws nothing to wait for
    if (this.#ended) return;
    this.#playing = connected && attended && !this.clock.paused;
    for (let due = connected ? this.#pacer.advance(seconds) : 0; due > 0; due--) {
      if (this.#playing) this.#prediction.step(this.timeline.seen);
      this.#sendFrame(time, this.#pacer.share + due - 1);
    }
    if (this.#playing) this.#prediction.runPress();
    this.#tellGuesses();
    this.#shown.clear();
  }

  /**
   * @param {number} time
   * @param {number} ago the steps since the frame's own ended
   */
  #sendFrame(time, ago) {
    const [frame, { step, earlier }] = [++this.#frames, this.#replica];
    const reports = this.#reports.carry(frame, time * this.schema.rate - ago);
    const unanswered = this.#prediction.inputs.unanswered();
    const behind = 64 * step - this.timeline.seen;
    this.clock.sent(frame, time);
    this.#send(
      encodeFrame({ frame, step, earlier, behind, ...unanswered, reports, requests: this.#requests.oldest() }),
    );
  }

  /**
   * Sends the reports and inputs that the server may not have, before the client leaves.
   * @param {number} time
   */
  sendLastFrame(time) {
    if (this.#reports.awaited(this.#frames + 1) > 0 || this.#prediction.inputs.pending.length > 0)
      this.#sendFrame(time, 0);
  }

  /** @param {Row} row */
  shown(row) {
    let values = this.#shown.get(row);
    if (!values) {
      const predicted = this.#prediction.shown(row, this.#playing ? this.#pacer.share : 0);
      values = struct(row.table.columns, (column) => {
        if (predicted && column.write === "predict") return predicted[column.name];
        return this.#reports.mayWrite(row, column)
          ? this.#reports.shown(row, column)
          : row.at(column, this.timeline.shown);
      });
      this.#shown.set(row, values);
    }
    return values;
  }

  /** @type {Prediction["setStep"]} */
  predict(name, step) {
    this.fit.watch(() => this.#prediction.setStep(name, step));
    this.fit.use(`input ${name}`);
  }

  /** @type {Prediction["setTickStep"]} */
  predictTicks(name, step) {
    this.fit.watch(() => this.#prediction.setTickStep(name, step));
    this.fit.use(`table ${name}`);
  }

  /** @type {(name: string, value: Record<string, any> | null) => void} */
  input(name, value) {
    this.fit.use(`input ${name}`);
    const seen = this.#replica.step > 0 && !this.clock.paused ? this.timeline.seen : null;
    this.fit.watch(() => this.#prediction.hold(name, value, this.#playing ? this.#pacer.share : 0, seen));
    this.#shown.clear();
  }

  /**
   * Holds a gateway's input. If it throws, nothing is held.
   * @param {Values} controls
   */
  holdControls(controls) {
    const request = named(this.schema.requests, "Input", "the game has no input");
    const { inputs } = this.#prediction;
    inputs.hold(request, null, null);
    const { steady, pressed, down } = splitControls(this.schema.controls, controls, this.#downControls);
    inputs.hold(request, steady, null);
    this.#downControls = down;
    if (pressed && this.#replica.step > 0 && !this.clock.paused) inputs.press(request, pressed, this.timeline.seen);
  }

  /** @type {(row: Row, field: string, value: unknown) => void} */
  report(row, field, value) {
    this.#checkExists(row);
    this.#reports.set(row, field, value, (this.#time ?? 0) * this.schema.rate);
    this.#shown.delete(row);
  }

  /** @param {Row} row */
  jump(row) {
    this.#checkExists(row);
    this.#reports.jump(row, this.#frames + 1);
  }

  /** @param {Row} row */
  #checkExists(row) {
    if (this.#moments.appeared.get(row.id) !== row && this.#replica.rows.get(row.id) !== row) {
      throw new Error(`${row.table.name} ${row.id} has been removed`);
    }
  }

  /**
   * @param {string} name
   * @param {Values} value
   * @param {number} to
   * @returns {Promise<Outcome>}
   */
  ask(name, value, to) {
    const message = named(this.schema.requests, name, "the game has no request");
    this.fit.use(`request ${name}`);
    if (message.answer) this.fit.use(`event ${message.answer}`);
    for (const field of Object.keys(value ?? {})) this.fit.use(`request ${name}.${field}`);
    if (message.drives) throw new TypeError(`${name} is an input: use room.input`);
    if (!Number.isSafeInteger(to) || to < 0) throw new TypeError(`"to" must be a player's id, not ${to}`);
    if (to !== 0 && !message.relay) throw new TypeError(`${name} is not relayed, so it takes no "to"`);
    const request = {
      kind: message.kind,
      seen: this.timeline.seen,
      input: this.#prediction.inputs.numbered,
      frame: this.#reports.awaited(this.#frames + 1),
      to,
      value: sendable(this.schema, name, encode(message, value)),
    };
    if (this.#ended) return Promise.resolve(CLOSED);
    if (!message.unreliable) {
      if (this.#requests.full) return Promise.resolve(TOO_MANY);
      return new Promise((resolve) => {
        const settle = (/** @type {Outcome} */ outcome) => resolve(this.#viewAnswer(message.answer, outcome));
        this.#send(encodeRequest(this.#requests.add(request, settle)));
      });
    }
    this.#send(encodeRequest({ ...request, number: 0 }));
    return Promise.resolve(UNKNOWN);
  }

  /**
   * @param {string | undefined} event
   * @param {Outcome} outcome
   */
  #viewAnswer(event, outcome) {
    return outcome.value ? { ...outcome, value: this.fit.view(`event ${event}`, outcome.value) } : outcome;
  }

  /**
   * Takes on the tables that a later WELCOME has added, and its controls.
   * @param {Schema} schema
   */
  grow({ tables, controls }) {
    const known = this.schema.tables;
    if (tables.length < known.length) throw new Malformed("WELCOME resumes with fewer tables");
    for (const table of tables.slice(known.length)) known.push(table);
    this.schema.controls = controls;
  }

  /** Sends again, on a new connection, each request that has not been judged. */
  resume() {
    for (const request of this.#requests.unjudged()) this.#send(encodeRequest(request));
  }

  /** Fails the pending requests, and any later ones. */
  end() {
    this.#ended = true;
    this.#moments.clear();
    this.#requests.fail();
  }

  removeAll() {
    this.#replica.rows.clear();
    for (const row of [...this.#moments.appeared.values()].sort((a, b) => b.id - a.id)) this.#remove(row);
  }
}

/**
 * The others only settle requests.
 * @param {GameEvent} event
 */
function isForTheGame({ name, value }) {
  return name !== "Deferred" && !(name === "Notice" && value.request === "");
}
