// Users' text, with marks at offsets that count code points.

// These could hide text or turn it around, so they are shown as escapes.
const CONTROLS = /([\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069])/;

function visible(text) {
  return text.split(CONTROLS).map((piece, place) => {
    // The pieces alternate between plain text and one control character.
    if (place % 2 === 0) return piece.replace(/\r\n?/g, "\n");
    const code = piece.charCodeAt(0).toString(16).padStart(4, "0");
    return element("span", { class: "escape" }, `\\u${code}`);
  });
}

// A text in an element whose direction is its own, and does not change that of the line around it.
function isolated(text, attributes = {}) {
  return element("bdi", attributes, visible(text));
}

// At most `length` characters of a text. Each may take two of JavaScript's units.
function shortened(text, length) {
  const start = Array.from(text.slice(0, 2 * length + 1));
  return start.length > length ? `${start.slice(0, length).join("")}…` : text;
}

// A user's value, which the page holds as JSON.
function valueText(json) {
  if (json === "null") return "";
  return json.startsWith('"') ? JSON.parse(json) : json;
}

// A text that starts at `offset` in a longer one. JavaScript alone would count an emoji twice.
class Characters {
  constructor(text, offset = 0) {
    this.items = /[\ud800-\udfff]/.test(text) ? Array.from(text) : text;
    this.offset = offset;
    this.end = offset + this.items.length;
  }

  slice(start, end) {
    const items = this.items.slice(start - this.offset, end - this.offset);
    return typeof items === "string" ? items : items.join("");
  }
}

// A cell's text, in which a NUL stands for each character of its quotes, escapes and markup.
class CellCharacters extends Characters {
  slice(start, end) {
    return super.slice(start, end).replaceAll("\0", "");
  }
}

// The nodes of a stretch of text. Each layer is a list of marks in the text's order, and lies
// within the layer before it. A mark has a `span`, and a function to `wrap` the nodes there.
function marked(characters, [start, end], layers) {
  if (start >= end) return [];
  if (!layers.length) return visible(characters.slice(start, end));
  const [marks, ...inner] = layers;
  const nodes = [];
  let done = start;
  for (const mark of marks) {
    const from = Math.max(mark.span[0], done);
    const to = Math.min(mark.span[1], end);
    if (from >= to) continue;
    nodes.push(marked(characters, [done, from], inner));
    nodes.push(mark.wrap(marked(characters, [from, to], inner)));
    done = to;
  }
  nodes.push(marked(characters, [done, end], inner));
  return nodes;
}

function byStart(one, other) {
  return one.span[0] - other.span[0];
}

// A layer for `marked`, which wraps each span in an element of this name.
function layer(spans, name, attributes) {
  const wrap = (nodes) => element(name, attributes, nodes);
  return spans.map((span) => ({ span, wrap })).sort(byStart);
}
