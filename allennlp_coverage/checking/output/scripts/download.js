// The marks as a labelled table in JSON Lines, which holds any text exactly.

const JSON_STRING = /"(?:[^"\\]+|\\.)*"/g;
// Where a spreadsheet that divides a line at its commas or semicolons would find a formula.
const FORMULA = /([,;] *(?:\\")?)([-+=@])/g;

function downloadLabels(data, marks) {
  const answers = data.answers.toSorted((one, other) => one.number - other.number);
  const lines = answers.flatMap((answer) =>
    labelsOf(answer, marks).map((labels) => labelledLine(answer, labels, data.sources)),
  );
  const address = URL.createObjectURL(new Blob(lines, { type: "application/x-ndjson" }));
  element("a", { href: address, download: "labels.jsonl" }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}

// A row with `claim_labels` is about those claims alone. So the whole answer has its own row where
// its mark says more than theirs do.
function labelsOf(answer, marks) {
  const whole = marks.ofAnswer(answer);
  const claims = marks.ofClaims(answer);
  const rows = [];
  if (whole !== undefined && !marks.hasFailingClaim(answer)) {
    rows.push({ supported: whole });
  }
  if (claims.length && whole !== true) {
    rows.push({ supported: !marks.hasFailingClaim(answer), claim_labels: claims });
  }
  return rows;
}

function labelledLine(answer, labels, sources) {
  const row = {
    source: answer.sources.map(({ name, suffix, place }) => ({
      name,
      text: sources[place].text,
      file_suffix: suffix || undefined,
    })),
    question: answer.question,
    text: answer.text,
    ...labels,
  };
  const members = [
    ["id", answer.id ?? "null"],
    ...Object.entries(row).map(([name, value]) => [name, JSON.stringify(value)]),
    ...answer.columns.map((column) => [column.saved, column.json]),
  ];
  const written = members.map(([name, json]) => `${JSON.stringify(name)}:${json}`);
  return `{${withoutFormulas(written.join(","))}}\n`;
}

// Writes each sign that could start a formula as a JSON escape, which no spreadsheet runs.
function withoutFormulas(json) {
  const escaped = (sign) => `\\u00${sign.charCodeAt(0).toString(16)}`;
  return json.replace(JSON_STRING, (string) =>
    string
      .replace(/^"([-+=@])/, (_, sign) => `"${escaped(sign)}`)
      .replace(FORMULA, (_, before, sign) => before + escaped(sign)),
  );
}
