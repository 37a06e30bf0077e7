"""Which language a text is taken to be in, what follows from that, and what is refused."""

import pytest

from allennlp_coverage.checking.checker import Checker
from allennlp_coverage.checking.documents import Document
from allennlp_coverage.checking.languages import languages_read_by
from allennlp_coverage.checking.sources.source import Source
from allennlp_coverage.checking.streaming import Stream
from allennlp_coverage.checking.tasks import Planner
from allennlp_coverage.common.errors import InputError
from allennlp_coverage.runtime.checkers import stored_head
from allennlp_coverage.text.languages import language_of
from allennlp_coverage.text.terms import Terms
from tests.core.checking.literal import HEAD, Literal, LiteralScorer

ENGLISH = "The ferry leaves at nine. Bicycles travel free, and the crossing takes 40 minutes."
GERMAN = "Die Fähre legt um neun Uhr ab, und für Fahrräder muss man nichts bezahlen."
TEXTS = {
    "en": ENGLISH,
    "de": GERMAN,
    "es": "El barco sale a las nueve y las bicicletas viajan gratis.",
    "fr": "Le bateau part à neuf heures et les vélos voyagent gratuitement.",
    "ru": "Паром отправляется в девять часов.",
    "hi": "नाव नौ बजे निकलती है और साइकिल का किराया नहीं लगता।",
    "ja": "フェリーは九時に出発します。",
    "zh": "这艘渡轮九点出发。你可以免费带自行车。",
    "th": "เรือออกเวลาเก้าโมงและนำจักรยานขึ้นได้ฟรี",
}


def document(source, text, question=""):
    sources = [source] if isinstance(source, str) else source
    return Document([Source(str(n), each) for n, each in enumerate(sources)], text, question)


def english_checker(language=None):
    return Checker(LiteralScorer(Literal()), HEAD, language, readable=["en"])


def error_of(*arguments, language=None):
    (checked,) = english_checker(language)([document(*arguments)])
    return checked.get("error")


@pytest.mark.parametrize("language", TEXTS)
def test_a_sentence_shows_its_language(language):
    assert language_of(TEXTS[language]) == language


@pytest.mark.parametrize("language", sorted(TEXTS.keys() - {"en"}))
def test_another_language_is_refused_wherever_it_stands(language):
    foreign = TEXTS[language]
    for arguments in (
        (foreign, "The ferry leaves at nine."),
        (ENGLISH, foreign),
        (ENGLISH, f'"{foreign}"'),
        (ENGLISH, "9", foreign),
    ):
        error = error_of(*arguments)
        assert f"language {language!r}" in error
        assert "`multilingual`" in error


def test_one_foreign_sentence_of_an_english_text_is_refused():
    assert "Die Fähre" in error_of(ENGLISH, f"{ENGLISH} {ENGLISH}\n\n{GERMAN}")


@pytest.mark.parametrize(
    "text",
    [
        f'The sign says "{GERMAN}"',
        f"The sign says „{GERMAN}“ in German.",
        f"The captain's words were '{TEXTS['fr']}'",
        f"The sign says:\n\n> {GERMAN}",
        f"The sign says 「{TEXTS['ja']}」 in Japanese.",
        f"It is:\n\n```python\n# {GERMAN}\nprint(9)\n```",
        "Gabriel García Márquez wrote Cien años de soledad.",
        "Universidad Nacional Autónoma de México",
        "The ferry calls at these ports:\n\n- 上海\n- 青岛",
        "It goes to Санкт-Петербург.",
        "π",
    ],
)
def test_a_foreign_name_or_quotation_is_not_refused(text):
    assert error_of(ENGLISH, text) is None


def test_foreign_words_that_an_english_source_has_are_a_quotation():
    assert error_of(f'{ENGLISH} Its motto is "{GERMAN}"', GERMAN) is None


def test_sources_count_by_their_length():
    assert error_of([ENGLISH, ENGLISH, GERMAN], ENGLISH) is None
    assert "the sources are" in error_of([ENGLISH, GERMAN, GERMAN], ENGLISH)


def test_a_named_language_is_not_refused():
    assert error_of(GERMAN, GERMAN, language="de") is None


def test_a_refusal_spares_the_other_rows():
    checked = english_checker()([document(ENGLISH, GERMAN), document(ENGLISH, ENGLISH)])
    assert [each["verdict"] for each in checked] == ["error", "supported"]


def test_a_stream_gives_no_verdict_before_it_refuses():
    stream = Stream(english_checker(), document(ENGLISH, ""), 3, None)
    with pytest.raises(InputError, match="multilingual"):
        next(stream.of(f"{word} " for word in f"{GERMAN} {GERMAN}".split()))


def test_the_shipped_checkers_know_their_languages():
    assert set(languages_read_by(stored_head("default").model)) == {"en"}
    assert set(languages_read_by(stored_head("multilingual").model)) > set(TEXTS)
    assert languages_read_by("someone/another-model") is None


def test_claims_are_stemmed_in_the_language_of_their_sources():
    task = Planner().plan(document(GERMAN, "Das Fahrrad ist auf den Fähren frei.")).overall
    assert task.sources.terms.content_of("das Fahrrad auf den Fähren") == {"fahrrad", "fahr"}
    assert task.sources.has("fahrrad")
    assert not task.crosses_languages
    assert Planner().plan(document(ENGLISH, GERMAN)).overall.crosses_languages


def test_each_language_has_its_own_function_words():
    assert Terms("en").content_of("the die") == {"die"}
    assert Terms("de").content_of("the die") == {"the"}


def test_a_divider_finds_the_words_of_a_script_without_spaces():
    assert Terms("zh").words_of("渡轮9点 ok") == ["渡", "轮", "9", "点", "ok"]
    in_pairs = Terms("zh", lambda run: range(0, len(run), 2))
    assert in_pairs.words_of("渡轮九点出, ok") == ["渡轮", "九点", "出", "ok"]
