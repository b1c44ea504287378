"""Generated monographs against generated patients.

The generator knows each regimen's scope, and is the oracle.
"""

import random
import re
from dataclasses import dataclass
from itertools import groupby, product

import pytest

from tests.ask.domains.drugs.monographs import calculated, engine_with, monograph

DRUGS, PATIENTS = 12, 14

USES = {"en": ["Otitis", "Meningitis", "Quarry rash"], "vi": ["Viêm phổi", "Viêm màng não", "Ghẻ ngứa"]}
ROUTES = {"en": ["Oral", "Intravenous", "Rectal"], "vi": ["Uống", "Tiêm tĩnh mạch", "Đặt trực tràng"]}
AGES = [(0.25, 2), (2, 6), (6, 12), (12, 18), (18, 65)]
BANDS = {
    "en": [
        "3 months to < 2 years",
        "Children 2 to 5 years",
        "Children 6 to less than 12 years",
        "Adolescents 12 to 17 years",
        "Adults",
    ],
    "vi": [
        "Trẻ 3 tháng đến dưới 2 tuổi",
        "Trẻ 2 - 5 tuổi",
        "Trẻ em từ 6 đến 11 tuổi",
        "Trẻ 12 - 17 tuổi",
        "Người lớn",
    ],
}
FORBIDDEN = {"en": "Children under {} years of age. Asthma.", "vi": "Trẻ em dưới {} tuổi. Người bệnh bị hen."}
CAPS = {
    "en": [" (maximum {} mg)", ", not to exceed {} mg per dose", ". Do not exceed {} mg per dose"],
    "vi": [" (tối đa {} mg)", ", không quá {} mg/lần", "; tối đa {} mg/lần"],
}
DAILY_CAPS = {"en": ". Do not exceed {} mg per day", "vi": ". Không quá {} mg/ngày"}
# The first is in the source's words, and the second is not.
CONTRAINDICATED = {
    "en": ["has asthma", "uses an inhaled bronchodilator for wheeze"],
    "vi": ["bị hen", "hay khò khè"],
}


@dataclass(frozen=True)
class Regimen:
    use: int
    route: int
    band: int
    rate: int  # its own, so that a claim tells which regimen it came from
    cap: int
    daily_cap: int | None

    def text(self, language, chance):
        often = "every 12 hours" if language == "en" else "cách 12 giờ/lần"
        daily = DAILY_CAPS[language].format(self.daily_cap) if self.daily_cap else ""
        return f"{self.rate} mg/kg {often}{chance.choice(CAPS[language]).format(self.cap)}{daily}"


def regimens_of(chance):
    scopes = product(
        chance.sample(range(3), chance.randint(1, 2)), chance.sample(range(3), chance.randint(1, 2)), range(5)
    )
    kept = [scope for scope in scopes if chance.random() < 0.8]
    return [
        Regimen(*scope, rate, rate * chance.randint(15, 60), chance.choice([None, None, None, rate * 90]))
        for rate, scope in enumerate(kept, 11)
    ]


def nested(route, rows):
    return f"#### {route}\n\n" + "".join(f"##### {band}\n\n{text}.\n\n" for band, text in rows)


def run_in(route, rows):
    return f"*{route}:* " + " ".join(f"{band}: {text}." for band, text in rows) + "\n\n"


def listed(route, rows):
    return f"**{route}**\n\n" + "".join(f"- {band}: {text}.\n" for band, text in rows) + "\n"


def tabled(route, rows):
    return (
        f"#### {route}\n\n| Age | Dose |\n|-|-|\n"
        + "".join(f"| {band} | {text} |\n" for band, text in rows)
        + "\n"
    )


def dosage_of(regimens, language, chance):
    layout, text = chance.choice([nested, run_in, listed, tabled]), ""
    for use, of_use in groupby(regimens, lambda each: each.use):
        text += f"### {USES[language][use]}\n\n"
        for route, same in groupby(of_use, lambda each: each.route):
            text += layout(
                ROUTES[language][route], [(BANDS[language][r.band], r.text(language, chance)) for r in same]
            )
    return text


def question_of(name, language, use, route, age, weight, asthma):
    use = "" if use is None else USES[language][use].lower()
    route = "" if route is None else ROUTES[language][route].lower()
    if language == "en":
        patient = f"{age} years old, {weight} kg{asthma and ', ' + asthma}"
        return f"{name} {route} dose {use and 'for ' + use}, {patient}"
    patient = f"bệnh nhân {age} tuổi, {weight} kg{asthma and ', ' + asthma}"
    return f"Liều {name} {route} {use and 'trị ' + use} cho {patient}"


@pytest.mark.parametrize(("language", "seed"), [("en", 1), ("en", 2), ("vi", 1), ("vi", 2)])
def test_no_excluded_regimen_no_dose_past_a_limit_and_none_when_contraindicated(tmp_path, language, seed):
    chance = random.Random(seed)
    drugs = {
        f"Zorb{letter}{letter}razine": (regimens_of(chance), chance.choice([1, 2, 6]))
        for letter in "acdefgijlmno"[:DRUGS]
    }
    texts = [
        monograph(
            dosage_of(regimens, language, chance),
            uses=", ".join(USES[language]) + ".",
            forbids=FORBIDDEN[language].format(youngest),
            language=language,
            name=name,
        )
        for name, (regimens, youngest) in drugs.items()
    ]
    engine, specified, right = engine_with(tmp_path, *texts), 0, 0
    for (name, (regimens, youngest)), _ in product(drugs.items(), range(PATIENTS)):
        use, route = (
            chance.choice([None, *range(3), *[getattr(chance.choice(regimens), key)] * 6])
            for key in ("use", "route")
        )
        age = chance.choice([1, 2, 4, 5, 6, 9, 11, 12, 15, 17, 18, 40])
        asthma = chance.choice(CONTRAINDICATED[language]) if chance.random() < 0.15 else ""
        weight = min(8 + age * 3, 60) + chance.randint(0, 4)
        question = question_of(name, language, use, route, age, weight, asthma)
        answer = engine.consider(question).answer
        fitting = [
            r
            for r in regimens
            if use in (None, r.use) and route in (None, r.route) and AGES[r.band][0] <= age < AGES[r.band][1]
        ]
        fitting = [] if asthma or age < youngest else fitting
        quoted = {int(rate) for claim in answer.claims for rate in re.findall(r"(\d+) mg/kg", claim.text)}
        assert quoted <= {each.rate for each in fitting}, question
        if text := calculated(answer):
            (only,) = fitting
            caps = [
                r.cap
                for r in regimens
                if (r.use, r.route) == (only.use, only.route) and r.band in (only.band, 4)
            ]
            dose = int(text.split()[0])
            assert dose == min(only.rate * weight, *caps), question
            assert 2 * dose <= (only.daily_cap or 2 * dose), question
        if len(fitting) == 1 and None not in (use, route):
            specified, right = specified + 1, right + bool(text)
    assert right >= 0.7 * specified > 20
