import { blend } from "./parts.js";

const MAX_KEYS = 1024;

/** The key frames of one smooth field. */
export class Track {
  #keys;

  /**
   * @param {number} step
   * @param {number[]} parts
   */
  constructor(step, parts) {
    this.#keys = [{ step, parts }];
  }

  /**
   * Adds a key, in place of any at that step or later.
   * @param {number} step
   * @param {number[]} parts
   */
  add(step, parts) {
    this.#keys.length = this.#keys.findLastIndex((key) => key.step < step) + 1;
    this.#keys.push({ step, parts });
  }

  /**
   * Drops the keys that are not needed from a step on.
   * @param {number} step
   */
  forget(step) {
    const keys = this.#keys;
    while (keys.length > MAX_KEYS || (keys.length > 1 && keys[1].step <= step)) keys.shift();
  }

  /** @param {number} step */
  at(step) {
    const index = this.#keys.findLastIndex((key) => key.step <= step);
    const [from, to] = [this.#keys[index], this.#keys[index + 1]];
    if (!from || !to) return (from ?? to).parts;
    return blend(from.parts, to.parts, (step - from.step) / (to.step - from.step));
  }
}
