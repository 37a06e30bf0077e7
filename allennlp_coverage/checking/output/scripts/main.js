// The state of a review: which answers are listed, and which answer and claim are chosen.

class Review {
  constructor(data) {
    this.data = data;
    this.marks = new Marks(() => this.showMarks());
    this.filters = new Filters(data.answers, this.marks, () => this.filter());
    this.list = new AnswerList(this);
    this.sources = new SourcesPane(data.sources);
    this.answer = this.linkedAnswer();
    this.filter();
    this.showMarks();
    byId("download").onclick = () => downloadLabels(data, this.marks);
    window.addEventListener("hashchange", () => this.showLinkedAnswer());
    listenToKeys(this);
  }

  linkedAnswer() {
    return this.data.answers.find((answer) => answerLink(answer) === location.hash);
  }

  showLinkedAnswer() {
    const answer = this.linkedAnswer();
    if (!answer) return;
    if (!this.listed.includes(answer)) this.filters.reset();
    this.answer = answer;
    this.filter();
  }

  // A newly marked answer stays listed until a filter changes, so the reviewer keeps their place.
  filter() {
    this.listed = this.filters.matching();
    this.list.show(this.listed, this.filters.order);
    this.chooseAnswer(this.listed.includes(this.answer) ? this.answer : this.listed[0]);
  }

  // With a key such as Ctrl, a click on a link is left to the browser.
  follow(event, answer) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    this.chooseAnswer(answer);
  }

  stepAnswer(step) {
    const answer = this.listed[this.listed.indexOf(this.answer) + step];
    if (answer) this.chooseAnswer(answer);
  }

  chooseAnswer(answer) {
    // An answer that is shown already keeps its claim and its scroll position.
    const isShown = answer === this.answer && answer?.claims.includes(this.claim);
    this.answer = answer;
    this.list.choose(answer);
    if (isShown) {
      this.chooseClaim(this.claim);
    } else {
      byId("answer").scrollTop = 0;
      this.chooseClaim(answer && worstClaim(answer));
    }
    if (answer) history.replaceState(null, "", location.href.split("#")[0] + answerLink(answer));
  }

  stepClaim(step) {
    const claim = this.answer?.claims[this.answer.claims.indexOf(this.claim) + step];
    if (claim) this.chooseClaim(claim);
  }

  chooseClaim(claim) {
    const hasFocus = document.activeElement.matches(".claim");
    this.claim = claim;
    this.draw();
    this.sources.show(this.answer, claim);
    const chosen = byId("answer").querySelector('.claim[aria-current="true"]');
    if (!chosen) return;
    reveal(byId("answer"), chosen);
    if (hasFocus) chosen.focus({ preventScroll: true });
  }

  markAnswer(mark) {
    if (!this.answer) return;
    this.marks.toggleAnswer(this.answer, mark);
    this.announce("answer", this.marks.ofAnswer(this.answer));
  }

  // The mark of a text without claims goes to the whole of it.
  markClaim(mark) {
    if (!this.claim) return this.markAnswer(mark);
    this.marks.toggleClaim(this.answer, this.claim, mark);
    this.announce("claim", this.marks.ofClaim(this.answer, this.claim));
  }

  // Tells a screen reader of a new mark.
  announce(name, mark) {
    const words = mark === undefined ? "no mark" : markWords(mark);
    byId("announcement").textContent = `The ${name}: ${words}`;
  }

  showMarks() {
    const count = this.data.answers.filter((answer) => this.marks.hasAny(answer)).length;
    const total = this.data.answers.filter((answer) => !answer.error).length;
    byId("progress").textContent = `Marked: ${count.toLocaleString("en")} of ${total.toLocaleString("en")}`;
    byId("download").disabled = count === 0;
    byId("unsaved").hidden = this.marks.areStored || count === 0;
    this.list.showMarks(this.marks);
    this.draw();
  }

  draw() {
    keepingFocus(() => {
      drawAnswer(this);
      drawClaim(this);
    });
  }
}

new Review(JSON.parse(byId("data").textContent));
