// A pod's bytes as a terminal would show them: with colours, and with only the last of a progress bar.

/** @typedef {{is_error: boolean, bytes: string}} Piece  The bytes are in Base64. */

/** @param {Piece} piece */
function bytesOf(piece) {
  return Uint8Array.from(atob(piece.bytes), letter => letter.charCodeAt(0));
}

/** @param {string} text @returns {string} What is left after its carriage returns. */
function lastWritten(text) {
  return text.split('\r').reduce((last, part) => Anser.ansiToText(part).trim() ? part : last + part, '');
}

/** One of the two streams, split into lines. */
class LineReader {
  constructor() {
    this.decoder = new TextDecoder();
    this.open = '';
  }

  /** @param {Piece} piece @returns {string[]} The lines that it ends. */
  take(piece) {
    const lines = (this.open + this.decoder.decode(bytesOf(piece), {stream: true})).split('\n');
    this.open = lines.pop() ?? '';
    return lines;
  }
}

/** @param {string} text @param {Anser} colours  As the line before has left them; this one goes on with them. */
function colouredParts(text, colours) {
  // Anser applies the colours that it has only after a code, so one without a meaning comes first.
  return colours.ansiToJson(`\x1b[999m${lastWritten(text)}`, {remove_empty: true})
      .map(({content, fg, bg, decorations}) => {
        if (!fg && !bg && decorations.length === 0) return content;
        return html(
            'span', {
              class: decorations.join(' '),
              ...fg && {'--fg': `rgb(${fg})`},
              ...bg &&
                  {
                    '--bg': `rgb(${bg})`
                  }
            },
            content);
      });
}

/** Text is only ever added at the end, so what the reader has selected stays. */
class TerminalText {
  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
    this.streams = ['stdout', 'stderr'].map(
        name => ({name, reader: new LineReader(), colours: new Anser(), openLine: html('div', {class: name})}));
    element.replaceChildren();
  }

  /**
   * A line stands where its last part was written, however the bytes were split into batches.
   * @param {Piece[]} pieces
   */
  add(pieces) {
    for (const piece of pieces) {
      const stream = this.streams[Number(piece.is_error)];
      for (const text of stream.reader.take(piece)) {
        this.show(stream.openLine, colouredParts(text, stream.colours));
        stream.openLine = html('div', {class: stream.name});
      }
      if (!stream.reader.open) continue;
      const colours = Object.assign(new Anser(), structuredClone(stream.colours));
      this.show(stream.openLine, colouredParts(stream.reader.open, colours));
    }
  }

  /** @param {HTMLElement} row @param {Child[]} parts */
  show(row, parts) {
    row.hasChildNodes() ? fill(row, ...parts) : row.append(...parts.map(each => each || ''));
    if (this.element.lastChild !== row) this.element.append(row);
  }
}
