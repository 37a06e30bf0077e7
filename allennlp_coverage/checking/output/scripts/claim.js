// What was found for the chosen claim, and the buttons that mark it.

const REASONS = {
  code: "Program code is not read, so nothing here was checked.",
  "no claim": "It asserts nothing, so it needs no evidence.",
  refusal: "It declines to answer, so it needs no evidence.",
};

// The class that gives a claim its look.
function lookOf(claim) {
  if (claim.reason === "code") return "unread";
  const isMiscited = claim.citations.some((cited) => cited.fault);
  return isMiscited && !isFailing(claim) ? "miscited" : claim.verdict;
}

function isFailing(claim) {
  return claim.verdict === "unsupported" || claim.verdict === "contradicted";
}

// The claim that most needs a reader.
function worstClaim(answer) {
  const order = ["failing", "miscited", "unread", "supported", "skipped"];
  const rank = (claim) => order.indexOf(isFailing(claim) ? "failing" : lookOf(claim));
  const worseFirst = (one, other) => rank(one) - rank(other) || one.support - other.support;
  return answer.claims.toSorted(worseFirst)[0];
}

function drawClaim(review) {
  const { answer, claim, marks } = review;
  if (!claim) return fill(byId("claim"));
  const characters = new Characters(answer.text);
  const isJudged = claim.verdict !== "skipped";
  const faults = new Set(claim.citations.map((cited) => cited.fault).filter(Boolean));
  const heading = spaced([
    `Claim ${answer.claims.indexOf(claim) + 1} of ${answer.claims.length}`,
    tag(claim.reason === "code" ? "unread" : claim.verdict),
    ...Array.from(faults, (fault) => tag(fault)),
    isJudged && element("span", { class: "faint" }, `support ${claim.support.toFixed(2)}`),
    goldNote(claim.gold),
  ]);
  fill(
    byId("claim"),
    element("h2", {}, heading),
    element("p", { class: "quoted written" }, visible(shortened(characters.slice(...claim.span), 300))),
    isJudged ? evidenceNotes(claim) : element("p", {}, REASONS[claim.reason] ?? claim.reason),
    claim.citations.map((cited) => element("p", {}, citationNote(cited, characters))),
    markButtons("claim", marks.ofClaim(answer, claim), (mark) => review.markClaim(mark)),
  );
}

function goldNote(gold) {
  if (typeof gold !== "boolean") return null;
  return element("span", { class: "faint" }, `labelled ${gold ? "supported" : "unsupported"}`);
}

function evidenceNotes(claim) {
  if (!claim.evidence.length) return element("p", {}, "The sources have nothing on this.");
  const words = (title, kind) => {
    const listed = spaced(claim[kind].map((word) => isolated(word, { class: kind })));
    return listed.length > 0 && element("p", {}, element("span", { class: "faint" }, title), listed);
  };
  return [words("The evidence has: ", "covered"), words("It lacks: ", "uncovered")];
}

function citationNote(cited, characters) {
  const mark = isolated(characters.slice(...cited.span));
  if (cited.source === null) {
    if (cited.fault) return [mark, " names a source that is not there."];
    return [mark, " names something within a source."];
  }
  const ending = cited.supports ? ", which supports it." : ", which does not support it.";
  return [mark, " cites source ", isolated(cited.source), ending];
}
