// One source's prose, tables and records as elements.

// In characters. A longer cell is folded as prose is.
const LONGEST_WHOLE_CELL = 300;

class SourceDrawing {
  constructor(characters, folds, layers) {
    this.characters = characters;
    this.folds = folds;
    this.layers = layers;
  }

  parts(parts) {
    return this.folds.items(parts, {
      noun: "part",
      spansOf: (part) => [part.span],
      draw: (part) => element("div", { class: "part" }, this.part(part)),
      wrap: (fold) => fold,
    });
  }

  part(part) {
    if (part.kind === "prose") return this.text(this.characters, part.span);
    return part.kind === "table" ? this.table(part) : this.fields(part);
  }

  text(characters, span) {
    return this.folds.text(span, (open) => this.written(characters, open));
  }

  written(characters, span) {
    return element("div", { class: "written" }, marked(characters, span, this.layers));
  }

  cell([start, end, shown]) {
    const characters = shown === undefined ? this.characters : new CellCharacters(shown, start);
    const isLong = end - start > LONGEST_WHOLE_CELL;
    return isLong ? this.text(characters, [start, end]) : this.written(characters, [start, end]);
  }

  table({ titles, header, rows }) {
    const width = Math.max(header.length, rows[0]?.length ?? 1);
    const names = header.map((cell) => element("th", { scope: "col" }, this.cell(cell)));
    const body = this.folds.items(rows, {
      noun: "row",
      spansOf: (row) => row,
      draw: (row) => element("tr", {}, row.map((cell) => element("td", {}, this.cell(cell)))),
      wrap: (fold) => element("tr", {}, element("td", { colspan: width }, fold)),
    });
    return element(
      "table",
      { dir: "auto" },
      titles.length > 0 && element("caption", {}, titles.map((cell) => this.cell(cell))),
      names.length > 0 && element("thead", {}, element("tr", {}, names)),
      element("tbody", {}, body),
    );
  }

  fields({ kind, fields }) {
    const isList = kind === "list";
    const drawn = this.folds.items(fields, {
      noun: isList ? "item" : "field",
      spansOf: (field) => [field.span],
      draw: (field) => this.field(field, isList),
      wrap: (fold) => element(isList ? "li" : "div", {}, fold),
    });
    return element(isList ? "ul" : "dl", { class: "fields" }, drawn);
  }

  field({ key, value }, isList) {
    const isCell = Array.isArray(value);
    const content = isCell ? this.cell(value) : this.part(value);
    const attributes = { class: isCell ? "field" : "field nested" };
    if (isList) return element("li", attributes, element("div", {}, content));
    return element("div", attributes, element("dt", {}, key && this.cell(key)), element("dd", {}, content));
  }
}
