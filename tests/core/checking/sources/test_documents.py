"""A document is read as a person would read it: in order, and without what is taken back."""

import json

import pytest

from allennlp_coverage.common.errors import InputError
from allennlp_coverage.text.sentences import sentences
from tests.core.checking.sources.made import INPUTS, pdf, read, saved, word, word_run


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("struck-out.html", ["The day pass costs $28."]),
        ("html-comment.md", ["The ferry leaves at nine."]),
        (
            "superscripts.html",
            ["The ferry has a crew of 12^3 on weekdays.", "The tank holds 10^4 litres."],
        ),
        (
            "task-list.md",
            ["Launch checks:", "Launch checks: The hull was inspected."],
        ),
    ],
)
def test_a_file_and_its_text_give_the_same_passages(name, expected):
    assert read(INPUTS / name) == expected
    assert read((INPUTS / name).read_text("utf-8")) == expected


@pytest.mark.parametrize(
    "old",
    [
        "<strike>$40</strike>",
        '<DEL class="old"><b>$40</b></DEL>',
        '<span style="text-decoration: line-through">$40</span>',
        '<span style="display:none">$40</span>',
        "<!-- $40 -->",
        "<script>price = 40</script>",
    ],
)
def test_what_html_does_not_assert_is_not_read(old, tmp_path):
    html = f"<p>It costs {old} $28.</p>"
    assert read(saved(tmp_path / "a.html", html)) == read(html) == ["It costs $28."]


@pytest.mark.parametrize("old", ["~~$40~~", "{/* $40 */}", "<!--\n\n$40\n-->", "\n<!-- $40"])
def test_what_markdown_does_not_assert_is_not_read(old):
    assert "40" not in " ".join(read(f"It costs {old} $28."))


def test_a_style_sheet_can_strike_out_and_a_struck_cell_keeps_its_place(tmp_path):
    html = (
        "<style>td.old { text-decoration: line-through }</style><table>"
        "<tr><th>Boat<th>Was<th>Is<tr><td>Canoe<td class=old>$40<td>$28</table>"
    )
    assert read(saved(tmp_path / "a.html", html)) == ["Boat Canoe: Was is not given; Is is $28."]


def test_a_struck_row_still_holds_the_place_of_its_merged_cell(tmp_path):
    html = (
        "<table><tr><th>Pier<th>Boat<th>Rent<tr style='text-decoration:line-through'>"
        "<td rowspan=2>North<td>Canoe<td>$25<tr><td>Raft<td>$9</table>"
    )
    expected = ["Pier is not given; Boat is Raft; Rent is $9."]
    assert read(saved(tmp_path / "a.html", html)) == expected


def test_marks_that_are_text_stay(tmp_path):
    said = "Run <command> on a_b with ~~x~~ for 2*3 & *more*."
    html = f"<p>{said.replace('&', '&amp;').replace('<', '&lt;')}</p>"
    assert read(saved(tmp_path / "a.html", html)) == [said]
    assert read("Type `<s>a</s>` or <command>.") == ["Type <s>a</s> or <command>."]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('12<sup class="note"><a href="#n3">3</a></sup> men', "12^3 men"),
        ('12<span style="vertical-align: super">3</span> men', "12^3 men"),
        ("<b>12</b><sup>3</sup> men", "12^3 men"),
        ("4<sup>1</sup>25 men", "4^1 25 men"),
        ("12,<sup>3</sup> men", "12,^3 men"),
        ("12&sup3; men", "12^3 men"),
        ("the 1<sup>st</sup> H<sub>2</sub>O", "the 1st H2O"),
    ],
)
def test_raised_digits_stay_apart(html, expected, tmp_path):
    assert read(saved(tmp_path / "a.html", f"<p>It has {html}.</p>")) == [f"It has {expected}."]


def test_an_empty_box_asserts_nothing(tmp_path):
    expected = ["It is oiled."]
    boxes = "<li><input type=checkbox checked>It is oiled.<li><input type=checkbox>It is painted."
    assert read(saved(tmp_path / "a.html", f"<ul>{boxes}</ul>")) == expected
    assert read("\u2611 It is oiled.\n\u2610 It is painted.") == expected
    assert read("1. [x] It is oiled.\n2. [ ] It is painted.") == expected
    assert read("- [ ] It is painted.\n  - It is red.\n- It is oiled.") == expected


def test_word_is_read_with_its_changes_accepted(tmp_path):
    runs = [
        word_run("It costs "),
        *(word_run("$40 ", f"<w:{kind}/>") for kind in ("strike", "dstrike", "vanish")),
        "<w:del><w:r><w:delText>$50 </w:delText></w:r></w:del>",
        f"<w:ins>{word_run('$28')}</w:ins>",
        word_run("3", '<w:vertAlign w:val="superscript"/>'),
        word_run(" a day."),
    ]
    assert read(word(tmp_path / "a.docx", f"<w:p>{''.join(runs)}</w:p>")) == [
        "It costs $28^3 a day."
    ]


BOATS = [
    "Boat Canoe: Deposit is $80; Daily rent is $25.",
    "Boat Dinghy: Deposit is $200; Daily rent is $60.",
    "Boat Kayak: Deposit is $90; Daily rent is $30.",
]


@pytest.mark.parametrize("name", ["two-columns-and-table.pdf", "spaceless-words-and-table.pdf"])
def test_a_pdfs_table_leaves_its_columns_of_prose_in_order(name):
    found = read(INPUTS / name)
    assert found[0] == (
        "The north ferry leaves the harbour at nine every morning and carries up to forty "
        "passengers."
    )
    assert found[5] == (
        "The south ferry leaves the island at six every evening and carries up to ninety "
        "passengers."
    )
    assert found[10:] == BOATS


def placed(rows, lefts):
    return [
        (left, 700 - 20 * number, text)
        for number, row in enumerate(rows)
        for left, text in zip(lefts, row, strict=True)
    ]


@pytest.mark.parametrize("is_ruled", [False, True])
def test_an_empty_cell_of_a_pdf_keeps_its_column(is_ruled, tmp_path):
    rows = [["Boat", "Deposit", "Rent"], ["Canoe", "", "$25"], ["Raft", "$9", "$3"]]
    lines = [(x, 654, x, 714) for x in (70, 170, 270, 370)]
    lines += [(70, y, 370, y) for y in (654, 674, 694, 714)]
    texts = [(72, 740, "We rent boats."), *placed(rows, [72, 172, 272]), (72, 600, "Call us.")]
    assert read(pdf(tmp_path / "a.pdf", texts, lines * is_ruled)) == [
        "We rent boats.",
        "Boat Canoe: Deposit is not given; Rent is $25.",
        "Boat Raft: Deposit is $9; Rent is $3.",
        "Call us.",
    ]


def test_a_pdfs_table_may_stand_beside_prose(tmp_path):
    prose = [
        "The ferry leaves at nine in",
        "the morning and it takes an",
        "hour to get to the isle.",
    ]
    texts = [(72, 700 - 12 * number, line) for number, line in enumerate(prose)]
    for number, (boat, rent) in enumerate([("Boat", "Rent"), ("Canoe", "$25"), ("Raft", "$3")]):
        texts += [(320, 700 - 12 * number, boat), (420, 700 - 12 * number, rent)]
    assert sorted(read(pdf(tmp_path / "a.pdf", texts))) == [
        "Boat Canoe: Rent is $25.",
        "Boat Raft: Rent is $3.",
        " ".join(prose),
    ]


def test_a_pdfs_struck_and_raised_text(tmp_path):
    texts = [(100, 700, "It costs $40 $28"), (196, 704, "3", 6), (206, 700, "a day.")]
    struck, underlined = (153, 703, 173, 703), (100, 698, 148, 698)
    assert read(pdf(tmp_path / "a.pdf", texts, [struck, underlined])) == ["It costs $28^3 a day."]


def test_the_encoding_applies_to_html_and_is_never_guessed(tmp_path):
    page, expected = INPUTS / "html-without-charset.html", ["The café charges €15 for lunch."]
    assert read(page, encoding="cp1252") == expected
    with pytest.raises(InputError, match=r"line 1: not utf-8 text.*encoding"):
        read(page)
    declared = '<meta charset="iso-8859-1">' + page.read_text("cp1252")
    assert read(saved(tmp_path / "a.html", declared, "cp1252")) == expected
    assert read(saved(tmp_path / "b.html", page.read_text("cp1252"), "utf-16")) == expected


def test_inch_marks_open_no_quotation():
    text = json.loads((INPUTS / "inch-marks.jsonl").read_text("utf-8"))["text"]
    assert len(sentences(text)) == 7


@pytest.mark.parametrize(
    "size", ['24"', "24\u201d", "24\u2033", "24''", "6'", "5'11\"", "6\u2019", '24 "', '1\u00bd"']
)
def test_marks_of_feet_and_inches_join_no_sentences(size):
    expected = [f"It is {size} wide.", "It is black.", f"Its stand is {size} tall.", "It is new."]
    text = " ".join(expected)
    assert [each.of(text) for each in sentences(text)] == expected


def test_a_turn_is_read_in_its_own_words_with_its_speaker():
    assert read("Ada: I paid my bill.\nBo: You did.") == ["Ada: I paid my bill.", "Bo: You did."]
