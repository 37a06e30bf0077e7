// Which answers are listed, and in which order.

const ORDERS = [
  {
    title: "Worst first",
    words: "worst first: errors, low support, wrong citations, no claims, then the rest",
    arrange: (answers) => answers,
  },
  {
    title: "As in the input",
    words: "in the order of the input",
    arrange: (answers) => answers.toSorted((one, other) => one.number - other.number),
  },
];

class Filters {
  constructor(answers, marks, onChange) {
    this.answers = answers;
    this.onChange = onChange;
    this.search = byId("search");
    this.search.oninput = onChange;
    this.searched = new Map();
    // Each has a `select`, and the `choices` that its options stand for.
    this.menus = [];
    this.addMenu("Verdict", verdictChoices(answers));
    this.addMenu("Your marks", markChoices(marks));
    for (const [name, choices] of columnChoices(answers)) this.addMenu(name, choices);
    this.orderSelect = this.select("Order", ORDERS);
  }

  get order() {
    return ORDERS[this.orderSelect.selectedIndex];
  }

  addMenu(name, choices) {
    const all = [{ title: "All", accepts: () => true }, ...choices];
    this.menus.push({ select: this.select(name, all), choices: all });
  }

  select(name, choices) {
    const options = choices.map((choice) => element("option", {}, visible(choice.title)));
    const select = element("select", { onchange: this.onChange, "aria-label": name }, options);
    byId("filters").append(element("label", {}, isolated(name), select));
    return select;
  }

  reset() {
    this.search.value = "";
    for (const menu of this.menus) menu.select.selectedIndex = 0;
  }

  matching() {
    const chosen = this.menus.map((menu) => menu.choices[menu.select.selectedIndex]);
    const words = folded(this.search.value).split(/\s+/).filter(Boolean);
    const found = this.answers.filter(
      (answer) =>
        chosen.every((choice) => choice.accepts(answer)) &&
        words.every((word) => this.searchedText(answer).includes(word)),
    );
    return this.order.arrange(found);
  }

  searchedText(answer) {
    if (!this.searched.has(answer)) {
      const values = [answer.id ?? "null", ...answer.columns.map((column) => column.json)];
      const texts = [answer.question, answer.text, answer.error, ...values.map(valueText)];
      this.searched.set(answer, folded(texts.join("\n")));
    }
    return this.searched.get(answer);
  }
}

function folded(text) {
  return text.normalize("NFKC").toLowerCase();
}

// A choice for each verdict and flag that some answer has.
function verdictChoices(answers) {
  const choices = [];
  for (const kind of Object.keys(NAMES).filter((each) => each !== "skipped")) {
    const accepts = (answer) =>
      answer.verdict === kind ||
      answer.flags.includes(kind) ||
      (kind === "contradicted" && answer.claims.some((claim) => claim.verdict === kind));
    const count = answers.filter(accepts).length;
    if (count) choices.push({ title: `${NAMES[kind]} (${count})`, accepts });
  }
  return choices;
}

function markChoices(marks) {
  return [
    { title: "not marked", accepts: (answer) => !answer.error && !marks.hasAny(answer) },
    { title: "marked", accepts: (answer) => marks.hasAny(answer) },
    { title: "marked as supported", accepts: (answer) => marks.ofAnswer(answer) === true },
    { title: "marked as not supported", accepts: (answer) => marks.ofAnswer(answer) === false },
  ];
}

// By name, the choices of each of the user's columns that tells some answers from others.
function columnChoices(answers) {
  // By column and then by value, the answers that hold it.
  const columns = new Map();
  for (const answer of answers) {
    for (const { name, json } of answer.columns) {
      if (!columns.has(name)) columns.set(name, new Map());
      const holders = columns.get(name);
      const value = valueText(json);
      if (!holders.has(value)) holders.set(value, new Set());
      holders.get(value).add(answer);
    }
  }
  const collator = new Intl.Collator("en", { numeric: true });
  const choicesByName = new Map();
  for (const [name, holders] of columns) {
    const choices = Array.from(holders.keys())
      .sort(collator.compare)
      .map((value) => ({
        title: `${shortened(value, 60) || "empty"} (${holders.get(value).size})`,
        accepts: (answer) => holders.get(value).has(answer),
      }));
    const isConstant = answers.every(choices[0].accepts);
    if (!isConstant) choicesByName.set(name, choices);
  }
  return choicesByName;
}
