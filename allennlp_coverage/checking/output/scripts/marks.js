// What the reviewer has decided: true for supported, false for not, and undefined for no mark.

const STORAGE_PREFIX = "allennlp-coverage marks ";

// Each answer has its own entry in the browser's storage, so two open pages undo nothing.
class Marks {
  constructor(onChange) {
    this.entries = new Map();
    this.onChange = onChange;
    this.areStored = true;
    window.addEventListener("storage", (event) => {
      if (event.key === null) this.entries.clear();
      else this.entries.delete(event.key);
      onChange();
    });
  }

  // An entry has the mark of the `whole` answer, and `claims` as [start, end, mark].
  entry(answer) {
    const key = STORAGE_PREFIX + answer.key;
    if (!this.entries.has(key)) {
      let stored = null;
      try {
        stored = JSON.parse(localStorage.getItem(key));
      } catch {
        this.areStored = false;
      }
      this.entries.set(key, stored ?? { claims: [] });
    }
    return this.entries.get(key);
  }

  // The marks of the claims that this page shows. Another checker may have divided the text anew.
  ofClaims(answer) {
    return this.entry(answer).claims.filter((marked) =>
      answer.claims.some((claim) => isOfClaim(marked, claim)),
    );
  }

  ofClaim(answer, claim) {
    const [, , mark] = this.entry(answer).claims.find((marked) => isOfClaim(marked, claim)) ?? [];
    return mark;
  }

  hasFailingClaim(answer) {
    return this.ofClaims(answer).some(([, , mark]) => !mark);
  }

  // An answer is not supported once one of its claims is not.
  ofAnswer(answer) {
    return this.hasFailingClaim(answer) ? false : this.entry(answer).whole;
  }

  hasAny(answer) {
    return this.ofAnswer(answer) !== undefined || this.ofClaims(answer).length > 0;
  }

  toggleAnswer(answer, mark) {
    if (answer.error || this.hasFailingClaim(answer)) return;
    const entry = this.entry(answer);
    entry.whole = entry.whole === mark ? undefined : mark;
    this.store(answer);
  }

  toggleClaim(answer, claim, mark) {
    const entry = this.entry(answer);
    const isTakenBack = this.ofClaim(answer, claim) === mark;
    // The new mark replaces all that overlap its claim.
    const [claimStart, claimEnd] = claim.span;
    entry.claims = entry.claims.filter(([start, end]) => end <= claimStart || claimEnd <= start);
    if (!isTakenBack) entry.claims.push([...claim.span, mark]);
    entry.claims.sort((one, other) => one[0] - other[0]);
    this.store(answer);
  }

  store(answer) {
    try {
      localStorage.setItem(STORAGE_PREFIX + answer.key, JSON.stringify(this.entry(answer)));
    } catch {
      this.areStored = false;
    }
    this.onChange();
  }
}

function isOfClaim([start, end], claim) {
  return claim.span[0] === start && claim.span[1] === end;
}

function markWords(mark) {
  return mark ? "✓ supported" : "✗ not supported";
}

// The two buttons that mark a claim or an answer. `name` is "claim" or "answer".
function markButtons(name, current, toggle, isFixed = false) {
  const buttons = [true, false].map((mark) => {
    const attributes = { "aria-pressed": current === mark, "data-focus": `${name}-${mark}` };
    const made = button(mark ? "Supported" : "Not supported", () => toggle(mark), attributes);
    made.disabled = isFixed;
    return made;
  });
  const title = `Mark the ${name}`;
  const pair = element("div", { class: "pair" }, buttons);
  return element("div", { class: "row", role: "group", "aria-label": title }, `${title}:`, pair);
}
