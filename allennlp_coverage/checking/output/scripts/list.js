// The list of answers. Only the chosen one is a stop for the Tab key, and the arrows move on.

class AnswerList {
  constructor(review) {
    this.review = review;
    this.pane = byId("list");
    // By answer: its `item`, the `link` in that, and the tag of the reviewer's `mark`.
    this.rows = new Map(review.data.answers.map((answer) => [answer, this.row(answer)]));
    this.pane.onkeydown = (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step) return;
      event.preventDefault();
      review.stepAnswer(step);
    };
  }

  row(answer) {
    const mark = tag("mine", "");
    const start = shortened(answer.error || answer.text, 80);
    const link = element(
      "a",
      { href: answerLink(answer), tabindex: -1, onclick: (event) => this.review.follow(event, answer) },
      spaced([element("b", {}, isolated(answerName(answer))), ...answerTags(answer), mark]),
      element("span", { class: "start", dir: "auto" }, visible(start)),
    );
    return { item: element("li", {}, link), link, mark };
  }

  show(answers, order) {
    fill(this.pane, answers.map((answer) => this.rows.get(answer).item));
    const total = counted(this.rows.size, "answer");
    const isFiltered = answers.length < this.rows.size;
    const count = isFiltered ? `${answers.length.toLocaleString("en")} of ${total}` : total;
    byId("count").textContent = `${count}, ${order.words}.`;
  }

  choose(answer) {
    const hasFocus = this.pane.contains(document.activeElement);
    this.chosen?.removeAttribute("aria-current");
    this.chosen?.setAttribute("tabindex", -1);
    this.chosen = this.rows.get(answer)?.link;
    if (!this.chosen) return;
    this.chosen.setAttribute("aria-current", true);
    this.chosen.setAttribute("tabindex", 0);
    reveal(this.pane, this.rows.get(answer).item);
    if (hasFocus) this.chosen.focus({ preventScroll: true });
  }

  showMarks(marks) {
    for (const [answer, row] of this.rows) {
      const whole = marks.ofAnswer(answer);
      row.mark.hidden = !marks.hasAny(answer);
      if (row.mark.hidden) continue;
      const ofClaims = `✓ ${counted(marks.ofClaims(answer).length, "claim")}`;
      row.mark.textContent = whole === undefined ? ofClaims : markWords(whole);
    }
  }
}
