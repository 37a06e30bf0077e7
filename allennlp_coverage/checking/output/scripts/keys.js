// The keys that work anywhere on the page, except while something is typed or chosen.

function listenToKeys(review) {
  const mark = (event, value) => {
    if (event.repeat) return;
    if (event.shiftKey) review.markAnswer(value);
    else review.markClaim(value);
  };
  const actions = new Map([
    ["j", () => review.stepAnswer(1)],
    ["k", () => review.stepAnswer(-1)],
    ["n", () => review.stepClaim(1)],
    ["p", () => review.stepClaim(-1)],
    ["s", (event) => mark(event, true)],
    ["u", (event) => mark(event, false)],
    ["/", () => byId("search").focus()],
  ]);
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (event.target.matches("input, select")) {
      const isDone = event.key === "Enter" && event.target.matches("input");
      if (isDone) {
        event.preventDefault();
        review.list.chosen?.focus();
      }
      return;
    }
    const action = actions.get(event.key.toLowerCase());
    if (!action) return;
    event.preventDefault();
    action(event);
  });
}
