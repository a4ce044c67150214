/**
 * @import { Request } from "./messages.js"
 * @import { Snapshot } from "./snapshot.js"
 */

/**
 * @typedef {object} Outcome How a request ended.
 * @property {boolean} ok True only if the server has accepted the request. Otherwise there is a code.
 * @property {any} value A query's answer, or else null.
 * @property {string | null} code "refused", or the refusal's own code if the game tells that. Two codes say that the
 *   request may have run or not: "unknown" for a silent or an unreliable one, and "closed" if the session ended first.
 *   "rate" is also for one that was not sent, as too many were pending.
 */

/** @type {Readonly<Outcome>} */
const ACCEPTED = Object.freeze({ ok: true, value: null, code: null });
/** @type {Readonly<Outcome>} */
export const UNKNOWN = Object.freeze({ ok: false, value: null, code: "unknown" });
/** @type {Readonly<Outcome>} */
export const CLOSED = Object.freeze({ ok: false, value: null, code: "closed" });
/** @type {Readonly<Outcome>} */
export const TOO_MANY = Object.freeze({ ok: false, value: null, code: "rate" });

const MAX_PENDING = 4096;
const REPEATED_BYTES = 512;
/** Requests with no fields have no bytes to count. */
const REPEATED_COUNT = 64;

/** The numbered requests that are not settled yet. */
export class Requests {
  #numbered = 0;
  #judged = 0;
  /**
   * `doneIn` is the step of the snapshot that brought the outcome, or 0.
   * @type {Map<number, {request: Request, outcome: Outcome, deferred: boolean, doneIn: number,
   *   settle: (outcome: Outcome) => void}>}
   */
  #pending = new Map();

  get full() {
    return this.#pending.size >= MAX_PENDING;
  }

  /**
   * Numbers a request, and returns it.
   * @param {Omit<Request, "number">} unnumbered
   * @param {(outcome: Outcome) => void} settle
   */
  add(unnumbered, settle) {
    const request = { ...unnumbered, number: ++this.#numbered };
    this.#pending.set(request.number, { request, outcome: ACCEPTED, deferred: false, doneIn: 0, settle });
    return request;
  }

  *unjudged() {
    for (const [number, { request }] of this.#pending) {
      if (number > this.#judged) yield request;
    }
  }

  /** The requests that a frame repeats. */
  oldest() {
    const requests = [];
    let bytes = 0;
    for (const request of this.unjudged()) {
      bytes += request.value.length;
      if (bytes > REPEATED_BYTES || requests.length === REPEATED_COUNT) break;
      requests.push(request);
    }
    return requests;
  }

  /**
   * Takes the outcomes of a snapshot.
   * @param {Pick<Snapshot, "step" | "events" | "request">} snapshot
   */
  judge({ step, events, request }) {
    for (const { name, reply, value } of events) {
      const pending = this.#pending.get(reply);
      if (!pending) continue;
      if (name === "Deferred") pending.deferred = !value.over;
      else pending.outcome = name === "Notice" ? { ok: false, value: null, code: value.code } : { ...ACCEPTED, value };
    }
    this.#judged = request;
    for (const [number, pending] of this.#pending) {
      if (number > request) break;
      if (!pending.deferred) pending.doneIn ||= step;
    }
  }

  /**
   * Ends the requests whose outcomes came by a step.
   * @param {number} step
   */
  settle(step) {
    for (const [number, { outcome, doneIn, settle }] of this.#pending) {
      if (number > this.#judged) break;
      if (doneIn === 0 || doneIn > step) continue;
      this.#pending.delete(number);
      settle(outcome);
    }
  }

  fail() {
    this.settle(Infinity);
    for (const { settle } of this.#pending.values()) settle(CLOSED);
    this.#pending.clear();
  }
}
