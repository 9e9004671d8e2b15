// What a view can do without, read in the background, so that a slow or failing call holds up nothing else.
import { pauseAfter, Refusal } from "./api.js";
import { redraw } from "./live.js";

const pauseAfterRefusal = 30_000;

/** @template T */
export class Reading {
  /** @type {T | undefined} the last answer */
  value;
  /** @type {Error | undefined} why the last call failed */
  error;

  #load;
  #busy = false;
  #endedAt = -Infinity;
  #asOf = "";

  /** @param {(last: T | undefined) => Promise<T>} load */
  constructor(load) {
    this.#load = load;
  }

  /** @returns {boolean} whether podsvc has refused it, and not only for the moment */
  get refused() {
    return this.error instanceof Refusal && this.error.status !== 409;
  }

  /**
   * Reads it again if that is due, and then draws the view.
   * @param {number} keepFor the milliseconds for which an answer will do
   * @param {string} asOf what it depends on; a change makes it due at once, unless podsvc has asked for a pause
   */
  async refresh(keepFor = 0, asOf = "") {
    const pause = this.refused ? pauseAfterRefusal : this.error ? pauseAfter(this.error) : keepFor;
    const changed = asOf !== this.#asOf && !this.error?.retryAfter;
    if (this.#busy || (!changed && performance.now() - this.#endedAt < pause)) return;
    this.#busy = true;
    this.#asOf = asOf;
    try {
      this.value = await this.#load(this.value);
      this.error = undefined;
    } catch (error) {
      this.error = error;
      if (this.refused) this.value = undefined;
    }
    this.#busy = false;
    this.#endedAt = performance.now();
    redraw();
  }
}
