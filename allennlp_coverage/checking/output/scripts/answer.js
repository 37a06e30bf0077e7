// The chosen answer, with its claims marked in its text.

function answerName(answer) {
  return answer.id === null ? `Answer ${answer.number}` : shortened(valueText(answer.id), 80);
}

function answerLink(answer) {
  return `#answer-${answer.number}`;
}

// An answer's verdict and flags. One that fails only by its citations is not tagged as supported.
function answerTags(answer) {
  const isMiscited = answer.flags.some((flag) => flag.endsWith("citation"));
  const hidesVerdict = isMiscited && answer.verdict === "supported";
  const kinds = hidesVerdict ? answer.flags : [answer.verdict, ...answer.flags];
  return kinds.map((kind) => tag(kind));
}

function drawAnswer(review) {
  const { answer, marks } = review;
  if (!answer) return fill(byId("answer"), element("p", {}, "No answer matches."));
  const onclick = (event) => review.follow(event, answer);
  const name = isolated(answerName(answer));
  const link = element("a", { href: answerLink(answer), onclick, "data-focus": "link" }, name);
  const steps = [
    button("Previous", () => review.stepAnswer(-1), { "data-focus": "previous" }),
    button("Next", () => review.stepAnswer(1), { "data-focus": "next" }),
  ];
  // The mark of an answer cannot be changed while one of its claims is marked as not supported.
  const isFixed = marks.hasFailingClaim(answer);
  const markAnswer = (mark) => review.markAnswer(mark);
  fill(
    byId("answer"),
    element(
      "div",
      { class: "row top" },
      element("h2", {}, spaced([link, ...answerTags(answer), goldNote(answer.gold)])),
      element("div", { class: "steps pair" }, steps),
    ),
    answerWarning(answer),
    answer.question && element("p", {}, element("b", {}, "Question: "), isolated(answer.question)),
    element("div", { class: "text written" }, answerText(review)),
    !answer.error && markButtons("answer", marks.ofAnswer(answer), markAnswer, isFixed),
    isFixed && element("p", { class: "faint" }, "It is not supported, since you marked a claim so."),
    answerColumns(answer),
  );
}

function answerWarning(answer) {
  if (answer.error) {
    return element("p", { class: "warning error" }, "This row was not checked. ", isolated(answer.error));
  }
  if (answer.flags.includes("empty_source")) {
    return element("p", { class: "warning" }, "Its source is empty, so nothing could support it.");
  }
  return answer.verdict === "no_claims" && element("p", { class: "warning" }, "Nothing in it was judged.");
}

function answerText(review) {
  const { answer } = review;
  const claims = answer.claims.map((claim, place) => ({
    span: claim.span,
    wrap: (nodes) => claimInText(review, claim, place, nodes),
  }));
  const reasoning = answer.reasoning.map((span) => ({
    span,
    wrap: (nodes) => [element("span", { class: "reasoning" }, nodes), tag("skipped", "reasoning, not judged")],
  }));
  const faulty = answer.claims.flatMap((claim) => claim.citations).filter((cited) => cited.fault);
  const citations = faulty.map((cited) => ({
    span: cited.span,
    wrap: (nodes) => [element("span", { class: "citation" }, nodes), tag(cited.fault)],
  }));
  const doubted = layer(answer.claims.flatMap((claim) => claim.doubted), "span", { class: "doubted" });
  const characters = new Characters(answer.text);
  const layers = [[...reasoning, ...claims].sort(byStart), citations.sort(byStart), doubted];
  return marked(characters, [0, characters.end], layers);
}

function claimInText(review, claim, place, nodes) {
  const choose = () => {
    review.chooseClaim(claim);
    // On a narrow screen the evidence stands below the answer.
    const beside = byId("claim").parentElement;
    const isBelow = beside.offsetLeft === byId("answer").offsetLeft;
    if (isBelow) beside.scrollIntoView({ block: "nearest" });
  };
  const attributes = {
    class: `claim ${lookOf(claim)}`,
    role: "button",
    tabindex: 0,
    title: NAMES[lookOf(claim)] ?? "wrongly cited",
    "aria-current": claim === review.claim,
    "data-focus": `claim-${place}`,
    // A drag selects words, which drawing anew would undo.
    onclick: () => {
      if (getSelection().isCollapsed || claim !== review.claim) choose();
    },
    onkeydown: (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      choose();
    },
  };
  const mark = review.marks.ofClaim(review.answer, claim);
  return [
    element("span", attributes, nodes),
    claim.reason === "code" && tag("unread"),
    mark !== undefined && tag("mine", markWords(mark)),
  ];
}

function answerColumns(answer) {
  const lines = answer.columns.map((column) =>
    element("div", {}, isolated(column.name), ": ", isolated(valueText(column.json))),
  );
  return element("div", { class: "columns faint" }, element("div", {}, isolated(answer.where)), lines);
}
