// Follows what a job's command prints.
import { call, Refusal } from "./api.js";
import { sentence } from "./format.js";
import { sleep } from "./live.js";

const mostCharacters = 200_000;

/** @typedef {{text: string, cut: boolean, ended: boolean, refusal: string}} Output cut means that the start has been dropped */

/**
 * Returns an output that grows as it is printed, through restarts of podsvc.
 * @param {string} jobPath
 * @param {() => void} onEnd
 * @returns {Output}
 */
export function followOutput(jobPath, onEnd) {
  const output = { text: "", cut: false, ended: false, refusal: "" };
  fill(output, jobPath).then(onEnd);
  return output;
}

/** @param {Output} output @param {string} jobPath */
async function fill(output, jobPath) {
  const decoder = new TextDecoder();
  for (let offset = 0; !output.ended; ) {
    try {
      const reader = (await call(`${jobPath}/output?follow=true&offset=${offset}`, { endless: true })).body.getReader();
      for (let read = await reader.read(); !read.done; read = await reader.read()) {
        offset += read.value.length;
        const text = output.text + decoder.decode(read.value, { stream: true });
        output.cut ||= text.length > mostCharacters;
        output.text = text.slice(-mostCharacters);
      }
      output.ended = true;
    } catch (error) {
      output.ended = error instanceof Refusal;
      if (output.ended) output.refusal = sentence(error.message);
      else await sleep(2000);
    }
  }
}
