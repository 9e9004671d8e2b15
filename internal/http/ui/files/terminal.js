// Reads a program's output as a terminal would, so that a progress bar leaves one line and codes leave no trace.

/** The cursor can be sent no further than this, so that a few bytes cannot make a large text. */
const columns = 200;
const rows = 100;

const pieces = new RegExp([
  String.raw`\x1b\[(?<numbers>[0-?]*)[ -/]*(?<command>[@-~]?)`, // a move, an erasure or a colour
  String.raw`\x1b[\]PX^_][^\x07\x1b\n]*\x07?`, // a window's title, or a link's address
  String.raw`\x1b(?<short>[ -/]*[0-~]?)`,
  String.raw`(?<control>[\x00-\x08\x0a-\x1f\x7f])`,
  String.raw`(?<text>[^\x00-\x08\x0a-\x1f\x7f]+)`,
].join("|"), "g");

/** @param {string} output @returns {string} the text that it leaves on a terminal, with all that has scrolled away */
export function asOnTerminal(output) {
  const screen = new Screen();
  for (const { groups } of output.matchAll(pieces)) {
    if (groups.text) screen.write(groups.text);
    else screen.obey(groups.control ?? groups.command ?? `escape ${groups.short}`, ...(groups.numbers ?? "").split(";", 2).map((number) => Number(number) || 0));
  }
  return screen.lines.map((line) => line.join("")).join("\n");
}

class Screen {
  /** @type {string[][]} the characters of each line */
  lines = [[]];
  /** The first line that the cursor can reach. */
  top = 0;
  row = 0;
  column = 0;
  saved = [0, 0];

  /** @param {string} text */
  write(text) {
    const line = this.lines[this.row];
    while (line.length < this.column) line.push(" ");
    for (const character of text) line[this.column++] = character;
  }

  /** @param {string} command a control character, or the letter of a code @param {number} first @param {number} second */
  obey(command, first, second = 0) {
    const { row, column } = this;
    const count = first || 1;
    switch (command) {
      case "\n": return this.nextLine();
      case "\r": return this.moveTo(row, 0);
      case "\b": case "D": return this.moveTo(row, column - count);
      case "C": return this.moveTo(row, column + count);
      case "A": return this.moveTo(row - count, column);
      case "B": return this.moveTo(row + count, column);
      case "F": return this.moveTo(row - count, 0);
      case "E": return this.moveTo(row + count, 0);
      case "G": return this.moveTo(row, count - 1);
      case "H": case "f": return this.moveTo(this.top + count - 1, second - 1);
      case "K": return this.eraseLine(first);
      case "J": return this.eraseScreen(first);
      case "u": case "escape 8": return this.moveTo(...this.saved);
      case "s": case "escape 7": this.saved = [row, column];
    }
  }

  /** @param {number} row @param {number} column */
  moveTo(row, column) {
    this.row = Math.max(Math.min(row, this.lines.length - 1), this.top);
    this.column = Math.max(Math.min(column, Math.max(this.lines[this.row].length, columns)), 0);
  }

  nextLine() {
    if (this.row === this.lines.length - 1) this.lines.push([]);
    this.top = Math.max(this.top, this.lines.length - rows);
    this.moveTo(this.row + 1, 0);
  }

  /** @param {number} part 0 from the cursor on, 1 up to it, 2 all */
  eraseLine(part) {
    const line = this.lines[this.row];
    if (part === 1) line.fill(" ", 0, Math.min(this.column + 1, columns));
    else line.splice(part === 0 ? this.column : 0);
    this.moveTo(this.row, this.column);
  }

  /** @param {number} part as for eraseLine. A screen that is cleared whole scrolls away, so that no output is lost. */
  eraseScreen(part) {
    if (part === 0) {
      this.eraseLine(0);
      this.lines.length = this.row + 1;
    } else if (part === 2) {
      if (this.lines.at(-1).length > 0) this.lines.push([]);
      this.top = this.lines.length - 1;
      this.moveTo(this.top, 0);
    }
  }
}
