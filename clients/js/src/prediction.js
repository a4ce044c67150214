/**
 * @import { Fit } from "./fit.js"
 * @import { Command } from "./inputs.js"
 * @import { Row } from "./row.js"
 * @import { Column, Message, Schema } from "./schema.js"
 * @import { Snapshot } from "./snapshot.js"
 * @import { Values } from "./values.js"
 */
import { FIRST_GUESS_ID, Guesses } from "./guesses.js";
import { Inputs } from "./inputs.js";
import { blend, fromParts, toParts, way } from "./parts.js";
import { named, thaw } from "./values.js";

/**
 * @typedef {object} Tick What a step may do besides editing its state.
 * @property {number} now The time of this tick on the room's clock, as the server's step will have it.
 * @property {(cooldown: number) => number} left The seconds until a cooldown ends, or 0.
 * @property {(seconds: number) => number} after The value of a cooldown that starts now.
 * @property {(table: string, values: Values) => void} spawn Shows a row at once, until it becomes the server's or goes.
 * @property {(event: string, values?: Values) => void} emit Plays an event at once, in place of the server's.
 * @property {() => void} remove Removes the row that steps.
 */

/**
 * @callback Step The game's movement. It must do what the server's handler does, and nothing else: it runs many
 *   times for each input.
 * @param {any} state a copy of the entity's fields, to edit
 * @param {any} input
 * @param {number} dt the length of a tick in seconds
 * @param {Tick} tick
 * @returns {void}
 */

/**
 * @callback TickStep What each tick does to a row, such as a projectile's flight. It is like a Step with no input.
 * @param {any} state
 * @param {number} dt
 * @param {Tick} tick
 * @returns {void}
 */

/**
 * @typedef {{state: Values, jumps: number, offsets: Map<Column, number[]>, removedIn: number, ended: boolean}} Driven
 *   `removedIn` is the input in whose step the row was removed, or 0. `ended` says that the server has removed it, or
 *   has never spawned it.
 * @typedef {{from: Values, next: Values, share: number, isPress: boolean}} Preview A moment within one step.
 * @typedef {(state: Values, tick: Tick, hasRemoved: () => boolean) => void} Work
 */

/** The time constant of a correction's fading, which leaves a twentieth after 100 ms. */
const FADE = 0.033;
/** Smaller corrections are the rounding of floats, and are not announced. */
const NOISE = 1e-3;
/** The seconds for which the server may keep a row that a step has removed here, before it is shown again. */
const OUTLIVE = 0.25;

/** Runs the rows that the player's inputs drive ahead of the server. */
export class Prediction {
  #schema;
  #fit;
  #guard;
  /** @type {Map<Message, Step>} */
  #steps = new Map();
  /** @type {Map<string, TickStep>} */
  #ticks = new Map();
  /** @type {Map<Row, Driven>} */
  #driven = new Map();
  /** An input's number plus this is the tick that it stands for. */
  #firstTick = 0;
  /** The steps by which rows are drawn ahead, so that a change shows at once even behind a press that waits. */
  #lead = 0;

  /**
   * @param {Schema} schema
   * @param {Fit} fit
   * @param {(work: () => void) => void} guard runs the game's code, and contains what it throws
   */
  constructor(schema, fit, guard) {
    this.#schema = schema;
    this.#fit = fit;
    this.#guard = guard;
    this.inputs = new Inputs(schema.rate);
    this.guesses = new Guesses(schema);
  }

  /** @param {string} name */
  #input(name) {
    const inputs = this.#schema.requests.filter((request) => request.drives);
    return named(inputs, name, "the game has no input");
  }

  /**
   * @param {string} name
   * @param {Step} step
   */
  setStep(name, step) {
    this.#steps.set(this.#input(name), step);
  }

  /**
   * @param {string} name of a table
   * @param {TickStep} step
   */
  setTickStep(name, step) {
    this.#ticks.set(named(this.#schema.tables, name, "the game has no table").name, step);
  }

  /**
   * @param {string} name
   * @param {Values | null} value
   * @param {number} share of the next step that has been shown
   * @param {number | null} seen what the player sees, or null while a press counts for nothing
   */
  hold(name, value, share, seen) {
    const [old, wasAt] = [this.inputs.coming, share + this.#lead];
    this.inputs.hold(this.#input(name), value, seen);
    const [{ coming }, waiting] = [this.inputs, old.length - 1];
    if (coming[waiting] === old[waiting]) return;
    this.#lead = Math.max(this.#lead, waiting - share);
    if (share + this.#lead === 0) return;
    // That share was shown with the old input, so the difference fades instead of jumping.
    for (const [row, driven] of this.#live()) {
      const was = this.#preview(row, driven, old, wasAt);
      const now = this.#preview(row, driven, coming, share + this.#lead);
      for (const [column, offset] of driven.offsets) {
        const difference = way(column, partsAt(now, column), partsAt(was, column));
        for (let i = 0; i < offset.length; i++) offset[i] += difference[i];
      }
    }
  }

  /** Has the next input spawn and emit before its step has ended, if it has a press. */
  runPress() {
    const command = this.inputs.next;
    if (!command?.press || command.press.hasRun) return;
    command.press.hasRun = true;
    for (const [row, { state }] of this.#live()) {
      this.#run(row, state, this.inputs.numbered + 1, true, this.#byInput(row, command));
    }
  }

  /**
   * Numbers the next input, if there is one, and runs a tick in the server's order: the input, and then each row's own
   * step, also for what the input has spawned.
   * @param {number} seen
   */
  step(seen) {
    const command = this.inputs.number(seen);
    if (!command) return;
    const { numbered } = this.inputs;
    /** @type {(first: boolean, work: (row: Row) => Work) => void} */
    const stepAll = (first, work) => {
      for (const [row, driven] of this.#live()) {
        Object.assign(driven, this.#run(row, driven.state, numbered, first, work(row)));
      }
    };
    stepAll(!command.press?.hasRun, (row) => this.#byInput(row, command));
    stepAll(true, (row) => this.#byTick(row));
  }

  #live() {
    return [...this.#driven].filter(([, driven]) => !isOver(driven));
  }

  /** @type {(row: Row, command: Command) => Work} */
  #byInput(row, { request, decoded }) {
    const step = request.drives === row.table.name ? this.#steps.get(request) : undefined;
    const input = () => this.#fit.forStep(`input ${request.name}`, thaw(decoded));
    return (state, tick) => step?.(state, input(), 1 / this.#schema.rate, tick);
  }

  /** @type {(row: Row) => Work} */
  #byTick(row) {
    return (state, tick) => this.#ticks.get(row.table.name)?.(state, 1 / this.#schema.rate, tick);
  }

  /**
   * Runs a whole tick without spawning or emitting.
   * @param {Row} row
   * @param {Values} state
   * @param {{number: number, command: Command}} input
   */
  #rerun(row, state, { number, command }) {
    return this.#run(row, state, number, false, (copy, tick, hasRemoved) => {
      this.#byInput(row, command)(copy, tick, hasRemoved);
      if (!hasRemoved()) this.#byTick(row)(copy, tick, hasRemoved);
    });
  }

  /**
   * Runs the coming inputs up to a moment.
   * @param {Row} row
   * @param {Driven} driven
   * @param {(Command | null)[]} coming
   * @param {number} time in steps after the last numbered input
   * @returns {Preview}
   */
  #preview(row, driven, coming, time) {
    const preview = { from: driven.state, next: driven.state, share: time % 1, isPress: false };
    for (let place = 0; place <= time; place++) {
      const command = coming[Math.min(place, coming.length - 1)];
      preview.from = preview.next;
      preview.isPress = Boolean(command?.press);
      if (command && !isOver(driven) && (place < time || preview.isPress)) {
        preview.next = this.#rerun(row, preview.from, { number: this.inputs.numbered + 1 + place, command }).state;
      }
    }
    return preview;
  }

  /**
   * Returns the state after some work. If the game's step throws, that is the state before it.
   * @param {Row} row
   * @param {Values} state
   * @param {number} input
   * @param {boolean} first Only the first run of an input spawns and emits.
   * @param {Work} work
   */
  #run(row, state, input, first, work) {
    const result = { state, removedIn: 0 };
    const micros = Math.floor(((this.#firstTick + input) * 1e6) / this.#schema.rate);
    /** @type {Tick} */
    const tick = {
      now: micros / 1e6,
      left: (cooldown) => Math.max(Math.round(cooldown * 1e6) - micros, 0) / 1e6,
      after: (seconds) => (micros + Math.floor(Math.max(seconds, 0) * 1e6 + 1e-4)) / 1e6,
      spawn: (table, values) => {
        const spawned = first && this.guesses.spawn(input, table, values);
        if (spawned) this.#drive(spawned).hidden = true; // until the game is told
      },
      emit: (event, values = {}) => first && this.guesses.emit(input, event, values),
      remove: () => {
        result.removedIn = input;
      },
    };
    this.#guard(() => {
      const copy = this.#fit.forStep(row.table.label, thaw(state));
      work(copy, tick, () => result.removedIn > 0);
      for (const column of blended(row)) {
        if (!partsIn(copy, column).every(Number.isFinite)) {
          throw new TypeError(`the step for ${row.table.name} left ${column.name} with something that is no number`);
        }
      }
      result.state = copy;
    });
    return result;
  }

  /** @param {Row} row */
  #drive(row) {
    const offsets = new Map(blended(row).map((column) => [column, Array(column.parts).fill(0)]));
    const { state, meta } = row.newest;
    this.#driven.set(row, { state, jumps: meta.jumps, offsets, removedIn: 0, ended: false });
    return row;
  }

  /**
   * Starts again from the server's values, and returns the distance by which each row was wrong.
   * @param {Map<number, Row>} rows
   * @param {Snapshot} snapshot
   */
  reconcile(rows, { step, pausedSteps, skew, input: answered }) {
    this.inputs.acknowledge(answered);
    this.#firstTick = step - pausedSteps + skew - answered;
    const { peer, rate } = this.#schema;
    const refused = this.guesses.expire(answered);
    for (const [row, driven] of this.#driven) {
      const isThere = row.id > FIRST_GUESS_ID ? !refused.includes(row) : rows.get(row.id) === row;
      driven.ended = !isThere;
      if (isThere ? row.newest.meta.owner !== peer && !row.hidden : !row.guessed) this.#driven.delete(row);
    }
    const known = new Set(this.#driven.keys());
    const tables = new Set([...Array.from(this.#steps.keys(), (request) => request.drives), ...this.#ticks.keys()]);
    for (const row of tables.size > 0 ? rows.values() : []) {
      if (row.newest.meta.owner === peer && tables.has(row.table.name) && !known.has(row)) this.#drive(row);
    }
    /** @type {Map<Row, number>} */
    const corrections = new Map();
    for (const [row, driven] of this.#driven) {
      if (row.id > FIRST_GUESS_ID) continue;
      if (answered > driven.removedIn + OUTLIVE * rate) driven.removedIn = 0;
      const distance = isOver(driven) ? 0 : this.#replay(row, driven, known.has(row));
      if (distance > NOISE && !isOver(driven)) corrections.set(row, distance);
    }
    return corrections;
  }

  /**
   * Returns the distance from the prediction that the row had.
   * @param {Row} row
   * @param {Driven} driven
   * @param {boolean} wasShown
   */
  #replay(row, driven, wasShown) {
    const [old, { state, meta }] = [driven.state, row.newest];
    const isBlended = wasShown && driven.jumps === meta.jumps;
    Object.assign(driven, { state, jumps: meta.jumps });
    for (const input of this.inputs.pending) {
      if (!isOver(driven)) Object.assign(driven, this.#rerun(row, driven.state, input));
    }
    let distance = 0;
    for (const [column, offset] of driven.offsets) {
      const errors = way(column, partsIn(driven.state, column), partsIn(old, column));
      for (let i = 0; i < offset.length; i++) offset[i] = isBlended ? offset[i] + errors[i] : 0;
      if (isBlended) distance = Math.hypot(distance, ...errors);
    }
    return distance;
  }

  /** Takes what the game has to be told: the rows that steps have spawned or removed, and what they have emitted. */
  takeNews() {
    const all = [...this.#driven];
    const spawned = all.filter(([row, driven]) => row.hidden && !isOver(driven)).map(([row]) => row);
    const gone = all.filter(([row, driven]) => !row.hidden && isOver(driven)).map(([row]) => row);
    return { step: 0, spawned, changed: [], events: this.guesses.unplayed.splice(0), gone };
  }

  /** Forgets the rows that have ended, once the game has been told. */
  forgetEnded() {
    for (const [row, { ended }] of this.#driven) if (ended) this.#driven.delete(row);
  }

  /** @param {number} seconds */
  fade(seconds) {
    const left = Math.exp(-seconds / FADE);
    // Any faster, and what is drawn would run backwards.
    this.#lead = this.#lead < 1e-9 ? 0 : Math.max(this.#lead * left, this.#lead - (seconds * this.#schema.rate) / 2);
    for (const { offsets } of this.#driven.values()) {
      for (const offset of offsets.values()) {
        for (let i = 0; i < offset.length; i++) offset[i] = Math.abs(offset[i]) < 1e-9 ? 0 : offset[i] * left;
      }
    }
  }

  /**
   * The predicted fields of a row to draw, or null if it is not driven.
   * @param {Row} row
   * @param {number} share of the next step that has passed
   */
  shown(row, share) {
    const driven = this.#driven.get(row);
    if (!driven) return null;
    const preview = this.#preview(row, driven, this.inputs.coming, share + this.#lead);
    /** @type {Values} */
    const values = {};
    for (const { name, write } of row.table.columns) {
      // What a press sets shows at once, even if it cannot be blended.
      if (write === "predict") values[name] = thaw((preview.isPress ? preview.next : preview.from)[name]);
    }
    for (const [column, offset] of driven.offsets) {
      values[column.name] = fromParts(column.type, partsAt(preview, column, offset));
    }
    return values;
  }
}

/** @param {Driven} driven */
function isOver({ ended, removedIn }) {
  return ended || removedIn > 0;
}

/** @param {Row} row */
function blended(row) {
  return row.table.columns.filter((column) => column.write === "predict" && column.parts > 0);
}

/**
 * @param {Values} state
 * @param {Column} column
 */
function partsIn(state, column) {
  return toParts(column.type, state[column.name]);
}

/**
 * @param {Preview} preview
 * @param {Column} column
 * @param {number[]} [offset]
 */
function partsAt({ from, next, share }, column, offset) {
  return blend(column, partsIn(from, column), partsIn(next, column), share, offset);
}
