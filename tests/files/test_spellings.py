import pytest

from streamclust.formats.spellings import read_count, read_flag, read_tone


@pytest.mark.parametrize(
    ("tone", "spellings"),
    [
        ("positive", ["Positive", " POS ", "Позитив", "позитивная", "Положительный", 1, "+1", 1.0]),
        ("neutral", ["neutral", "Нейтрально", "нейтральная", 0, "0,0"]),
        ("negative", ["NEGATIVE", "Негатив", "отрицательная", -1, "−1"]),
        (None, ["mixed", "не негатив", "", 4, 0.5, True, None, ["positive"]]),
    ],
)
def test_tones(tone, spellings):
    assert {read_tone(spelling) for spelling in spellings} == {tone}


@pytest.mark.parametrize(
    ("count", "spellings"),
    [
        (1200, [1200, 1200.0, "1200", "1 200", "1\xa0200", "1,200", "1.200", "1'200", "1,200.00", "1200,0"]),
        (1200, ["1.2K", "1,2 тыс.", "1,2к", "1.2E+03"]),
        (1_250_000, ["1,250,000", "12,50,000", "1.250.000,00", "1.25M", "1,25 млн"]),
        (0, [0, "0", "0.000"]),
        (
            None,
            ["", "many", "-5", "10-20", "5%", "1,2,3", "01.02.2024", True, float("nan"), 10**30, "9" * 99],
        ),
    ],
)
def test_counts(count, spellings):
    assert {read_count(spelling) for spelling in spellings} == {count}


@pytest.mark.parametrize(
    ("flag", "spellings"),
    [
        (True, [True, "TRUE", "yes", 1, "1", "Да", "ИСТИНА", 1709294400, "2024-03-01", "01/02/2024"]),
        (False, [False, "false", "No", 0, "нет"]),
        (None, ["", "maybe", "may", 2, None, "1970-01-01T03:00:00", "0001-01-01T00:00:00Z", {}]),
    ],
)
def test_flags(flag, spellings):
    assert {read_flag(spelling) for spelling in spellings} == {flag}
