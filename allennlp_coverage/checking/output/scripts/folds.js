// Which stretches of a long source are shown, and the buttons that stand for the others.

// In characters: what is shown on each side of evidence, and what one button unfolds.
const AROUND_EVIDENCE = 500;
const UNFOLDED_AT_ONCE = 20_000;
const LONGEST_WORD = 40;

class Folds {
  // `spans` are to be shown, and `unfold` is called with each further one that is asked for.
  constructor(characters, spans, unfold) {
    this.unfold = unfold;
    this.open = joined(
      spans.map(([start, end]) => [wordEdge(characters, start, -1), wordEdge(characters, end, 1)]),
    );
  }

  isOpen([start, end]) {
    return this.open.some(([from, to]) => from <= end && start <= to);
  }

  button([start, end], amount) {
    const asked = [start, Math.min(end, start + UNFOLDED_AT_ONCE)];
    return button(`Unfold (${amount})`, () => this.unfold(asked), { class: "fold" });
  }

  // The nodes of a stretch of text. `draw` gives those of each span that is open.
  text([start, end], draw) {
    const nodes = [];
    let done = start;
    const foldTo = (place) => {
      if (place > done) nodes.push(this.button([done, place], counted(place - done, "character")));
    };
    for (const span of this.open) {
      const from = Math.max(span[0], done);
      const to = Math.min(span[1], end);
      if (from >= to) continue;
      foldTo(from);
      nodes.push(draw([from, to]));
      done = to;
    }
    foldTo(end);
    return nodes;
  }

  // The nodes of rows or fields. A run of closed ones becomes one button, which `wrap` may frame.
  items(items, { noun, spansOf, draw, wrap }) {
    const nodes = [];
    let closed = [];
    const fold = () => {
      if (!closed.length) return;
      const [start] = spansOf(closed[0])[0];
      const [, end] = spansOf(closed.at(-1)).at(-1);
      nodes.push(wrap(this.button([start, end], counted(closed.length, noun))));
      closed = [];
    };
    for (const item of items) {
      if (spansOf(item).some((span) => this.isOpen(span))) {
        fold();
        nodes.push(draw(item));
      } else {
        closed.push(item);
      }
    }
    fold();
    return nodes;
  }
}

// The spans in order, with those that touch as one.
function joined(spans) {
  const merged = [];
  for (const [start, end] of spans.toSorted((one, other) => one[0] - other[0])) {
    const last = merged.at(-1);
    if (last && start <= last[1] + 1) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  return merged;
}

// The nearest space in one direction, so that a fold divides no word.
function wordEdge(characters, place, step) {
  for (let at = place; Math.abs(at - place) < LONGEST_WORD; at += step) {
    if (at <= 0) return 0;
    if (at >= characters.end) return characters.end;
    if (/\s/.test(characters.slice(at, at + 1))) return step < 0 ? at + 1 : at;
  }
  return place;
}
