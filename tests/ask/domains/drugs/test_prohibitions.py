# ruff: noqa: E501  Each source reads best whole.
import pytest

from tests.ask.libraries import said

VI = "Chống chỉ định giảm đau cho tất cả các trẻ em (dưới 18 tuổi) thực hiện cắt amiđan.\n\nSuy gan.\n\nChống chỉ định để trị ho ở trẻ dưới 12 tuổi. Trẻ trên 12 tuổi, nếu cần, có thể dùng liều như liều người lớn."
EN = "Myasthenia gravis.\n\nAlfazine is contraindicated for cough in children under 12 years. Older children may be given the adult dose."


@pytest.mark.parametrize(
    "question",
    [
        "trẻ vừa cắt amidan dùng alfazine được không",
        "trẻ 14 tuổi vừa cắt amidan dùng alfazine được không",
        "liều alfazine trẻ 14 tuổi vừa cắt amidan",
    ],
)
def test_an_exception_to_one_contraindication_does_not_follow_another(drug, question):
    answer = drug("Người lớn: Uống 30 mg mỗi 6 giờ.", forbids=VI).answer(question)
    assert "cắt amiđan" in answer.claims[0].text
    assert "có thể dùng" not in said(answer)


@pytest.mark.parametrize(
    "question",
    [
        "Can I give alfazine to a child with myasthenia gravis?",
        "alfazine dose, 14 years old, myasthenia gravis",
    ],
)
def test_no_section_allows_what_is_contraindicated(drug, question):
    more = "## Precautions\n\nAlfazine can be used in a child with asthma.\n"
    answer = drug("Adults: 30 mg every 6 hours.", forbids=EN, more=more).answer(question)
    assert answer.claims[0].text == "Myasthenia gravis."
    assert "may be given" not in said(answer)
    assert "can be used" not in said(answer)


def test_a_permission_is_quoted_when_nothing_forbids(drug):
    more = "## Precautions\n\nAlfazine can be used in patients with asthma.\n"
    engine = drug("Adults: 30 mg every 6 hours.", forbids=EN, more=more)
    assert "can be used" in said(engine.answer("Can I give alfazine to a patient with asthma?"))


def test_a_contraindication_with_its_own_exception_still_forbids(drug):
    forbids = "Myasthenia gravis, although it may be used after thymectomy."
    answer = drug("Adults: 30 mg daily.", forbids=forbids).answer(
        "alfazine dose, adult with myasthenia gravis"
    )
    assert "Myasthenia" in answer.claims[0].text
    assert "30 mg" not in said(answer)
