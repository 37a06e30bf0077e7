// Makes elements. A string always becomes text, never markup.

const NAMES = {
  supported: "supported",
  unsupported: "unsupported",
  contradicted: "contradicted",
  skipped: "skipped",
  no_claims: "no claims",
  error: "error",
  wrong_citation: "wrong citation",
  unknown_citation: "unknown citation",
  empty_source: "empty source",
  unread: "unread code",
};

function byId(id) {
  return document.getElementById(id);
}

// An attribute such as `onclick` is a function. A child may be a list, or false for none.
function element(name, attributes, ...children) {
  const made = document.createElement(name);
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      made[key] = value;
    } else {
      made.setAttribute(key, value);
    }
  }
  fill(made, children);
  return made;
}

function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child) parent.append(child);
  }
}

function button(text, onclick, attributes = {}) {
  return element("button", { type: "button", onclick, ...attributes }, text);
}

function tag(kind, text = NAMES[kind]) {
  return element("span", { class: `tag ${kind}` }, text);
}

function spaced(children) {
  return children.filter(Boolean).map((child) => [child, " "]);
}

function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

// Scrolls one pane, and not the page around it, until the target can be seen.
function reveal(pane, target) {
  const outer = pane.getBoundingClientRect();
  const inner = target.getBoundingClientRect();
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    pane.scrollTop += inner.top - outer.top - Math.max((outer.height - inner.height) / 2, 0);
  }
}

// Draws anew. An element that had the focus gives it to its successor of the same `data-focus`.
function keepingFocus(draw) {
  const name = document.activeElement?.dataset.focus;
  draw();
  if (name) document.querySelector(`[data-focus="${name}"]`)?.focus({ preventScroll: true });
}
