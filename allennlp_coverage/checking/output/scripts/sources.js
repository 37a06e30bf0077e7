// An answer's sources as prose, tables and records, with the chosen claim's evidence marked.

// In characters. If an answer's sources are longer together, they are folded.
const LONGEST_UNFOLDED = 12_000;

class SourcesPane {
  constructor(sources) {
    this.sources = sources;
    this.pane = byId("sources");
  }

  show(answer, claim) {
    if (!answer) return fill(this.pane);
    if (answer !== this.answer) {
      // What the reviewer has asked of each source holds until the next answer.
      this.views = answer.sources.map(({ name, place }) => {
        const { text, parts } = this.sources[place];
        return { name, text, parts, characters: new Characters(text), unfolded: [], isRaw: false };
      });
      this.pane.scrollTop = 0;
    }
    this.answer = answer;
    this.claim = claim;
    this.draw();
    this.revealEvidence();
  }

  // Scrolls to the piece of evidence with most of the claim's words, which is more likely the fact
  // than a heading above it. Of equals, the last wins. A table's header counts only if it is all.
  revealEvidence() {
    const coveredWords = (piece) => piece.querySelectorAll(".covered").length;
    const pieces = Array.from(this.pane.querySelectorAll("mark"));
    const outsideHeaders = pieces.filter((piece) => !piece.closest("thead"));
    const candidates = outsideHeaders.length ? outsideHeaders : pieces;
    const best = candidates.toSorted((one, other) => coveredWords(one) - coveredWords(other)).at(-1);
    if (!best) return;
    reveal(this.pane, best);
    this.pane.scrollLeft = 0;
    this.pane.scrollLeft = best.getBoundingClientRect().right - this.pane.getBoundingClientRect().right;
  }

  draw() {
    const length = this.views.reduce((sum, view) => sum + view.characters.end, 0);
    const isLong = length > LONGEST_UNFOLDED;
    const drawn = this.views.map((view, index) => this.source(view, index, isLong));
    if (!drawn.length && !this.answer.error) {
      drawn.push(element("p", {}, "This answer has no source."));
    }
    keepingFocus(() => fill(this.pane, drawn));
  }

  source(view, index, isLong) {
    // Of some places as [source, start, end], the spans of those in this source.
    const within = (places) =>
      places.filter(([source]) => source === index).map(([, start, end]) => [start, end]);
    const evidence = within(this.claim?.evidence ?? []);
    const whole = [0, view.characters.end];
    const open = isLong ? [...this.openAtFirst(evidence, index), ...view.unfolded] : [whole];
    const unfold = (span) => this.unfold(view, span);
    const drawing = new SourceDrawing(view.characters, new Folds(view.characters, open, unfold), [
      layer(evidence, "mark", {}),
      layer(within(this.claim?.places ?? []), "b", { class: "covered" }),
    ]);
    const parts = view.isRaw ? [{ kind: "prose", span: whole }] : view.parts;
    const body = parts.length
      ? drawing.parts(parts)
      : element("p", { class: "faint" }, "This source is empty.");
    const content = element("div", {}, body);
    const heading = element(
      "div",
      { class: "row" },
      element("h3", {}, "Source ", isolated(view.name)),
      content.querySelector(".fold") && button("Unfold all", () => unfold(whole)),
      view.parts.some((part) => part.kind !== "prose") && this.rawButton(view, index),
    );
    return element("article", {}, heading, content);
  }

  // The spans that are shown before anything is unfolded: those around the evidence.
  // A claim without evidence gets the start of the first source.
  openAtFirst(evidence, index) {
    if (!this.claim?.evidence.length) return index === 0 ? [[0, 4 * AROUND_EVIDENCE]] : [];
    return evidence.map(([start, end]) => [start - AROUND_EVIDENCE, end + AROUND_EVIDENCE]);
  }

  unfold(view, span) {
    view.unfolded.push(span);
    const top = this.pane.scrollTop;
    this.draw();
    this.pane.scrollTop = top;
    this.pane.focus({ preventScroll: true });
  }

  rawButton(view, index) {
    const toggle = () => {
      view.isRaw = !view.isRaw;
      this.draw();
    };
    return button("As written", toggle, { "aria-pressed": view.isRaw, "data-focus": `raw-${index}` });
  }
}
