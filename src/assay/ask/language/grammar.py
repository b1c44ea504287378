"""The small words of English and Vietnamese that show how a question is built."""

from assay.ask.language.words import Phrases


def _phrases(listing: str) -> Phrases[bool]:
    return Phrases((phrase.strip(), True) for phrase in listing.split(","))


FUNCTION_WORDS = _phrases(
    """a, an, the, and, or, but, if, then, than, of, to, in, on, at, by, for, from, with, without, into,
    about, as, so, up, out, off, over, per, is, are, was, were, be, been, am, do, does, did, done, has, have,
    had, can, could, should, would, will, may, might, must, shall, cannot, not, no, nor, don, doesn, isn, s,
    t, m, ve, ll, re, i, me, my, mine, we, our, us, you, your, he, she, his, her, him, it, its, they, them,
    their, this, that, these, those, there, here, what, whats, which, who, whom, whose, when, where, why, how,
    any, some, all, each, every, both, other, another, such, more, most, much, many, very, too, also, just,
    only, still, ever, again, else, one, please, tell, know, want, like, get, got, say, said, explain,
    describe, give me, show me, thing, something, anything, way, mean, now, well, really, actually, usually,
    while, during, after, before, because, instead, regarding, use, able, supposed, wondering, thanks, yes,
    hi, hello, let, vs, versus, yet, being, having, between, through, around, within, since, until, though,
    however, whether, either, even, someone, anyone, somebody, yourself, myself, according, mention, là, gì,
    của, có, không, được, cho, và, hoặc, hay, với, khi, nào, thế, như, thì, sao, ra, này, đó, nó, ấy, kia,
    các, những, một, mỗi, bị, ở, trong, ngoài, trên, về, để, từ, đến, bởi, vì, nên, cần, phải, có thể, sẽ, đã,
    đang, rất, cũng, còn, nữa, khác, tôi, mình, bạn, chúng ta, ta, ai, đâu, bao nhiêu, bao, mấy, tại sao,
    vì sao, làm, nếu, mà, nhưng, vậy, ạ, à, nhé, chứ, hãy, xin, vui lòng, cho biết, biết, hỏi, nêu, kể, việc,
    điều, sự, cách, lại, theo, đối với, liệu, gồm, bao gồm, như thế nào, thế nào, cụ thể, chính, xảy ra,
    gặp phải, quá trình, thực hiện, tình trạng, vấn đề, yếu tố, nhóm, hiện"""
)
PRONOUNS = _phrases(
    """it, its, them, they, their, this drug, this medicine, this medication, this one, that drug,
    that medicine, that one, the drug, the medicine, the medication, the same drug, this $, that $, thuốc này,
    thuốc đó, thuốc ấy, thuốc trên, nó, loại này, sản phẩm này"""
)
EMPTY_PRONOUNS = _phrases("is it * to, does it take, it takes, will it take, it is * to, it s * to")
ELLIPSIS = _phrases(
    """^and, ^but, ^also, ^same, ^now, ^then, ^or, ^ok, what about, how about, instead, ^còn, ^thế còn,
    ^vậy còn, ^và, thì sao"""
)
# What follows one of these is taken along with the subject, and is not itself the subject.
COMPANY = _phrases(
    """with, on, taking, takes, using, after, plus, to, while, contain, like, than, from, against, interact,
    besides, với, ngoài, thay vì, cùng, chung, đang dùng, đang uống, chứa, thành phần, hoạt chất"""
)
# What follows one of these is something that happens to a person.
CIRCUMSTANCE = _phrases(
    """cause, have, has, had, if, during, in, when, treat, help, affect, get, eat, drink, before, gây, bị,
    khi, nếu, trị"""
)
ALONGSIDE = _phrases("with, while, drink, plus, với, cùng, chung")
JOINING = _phrases("and, or, vs, versus, và, hoặc, hay")
COMPARING = _phrases(
    """difference, differ, different from, compare, comparison, vs, versus, same as, better, stronger,
    khác nhau, khác gì, so sánh, so với, tốt hơn"""
)
EXHAUSTIVE = _phrases(
    """all, whole section, full section, entire section, the rest, full, complete, entire, whole, everything,
    in detail, đầy đủ, tất cả, toàn bộ, chi tiết, liệt kê"""
)
INTRODUCING = _phrases("^what is, ^what s, ^what are, ^what exactly, about, information, là gì, thông tin")
GREETING = _phrases(
    """hi, hello, hey, thanks, thank you, ok, okay, bye, goodbye, good morning, great, chào, xin chào, cảm ơn,
    cám ơn, tạm biệt"""
)
AGREEING = _phrases("^yes, ^yeah, ^yep, ^correct, ^right, ^vâng, ^đúng, ^phải, ^ừ, ^dạ, ^có $")
# Before a name that is also a word, as `sort` is, these show that the word is meant.
NOT_BEFORE_NAME = frozenset(
    ["to", "i", "you", "we", "a", "an", "my", "the", "each", "every", "and", "it", "by", "that"]
)
AFTER_NAME = frozenset(["command", "program", "utility", "tool", "function", "page", "manual", "do", "s"])

# What follows is for checking a claim against its passage.
NEGATIONS = _phrases(
    """not, no, never, cannot, none, neither, without, avoid, contraindicated, unknown, không, chưa, tránh,
    cấm, chống chỉ định"""
)
NOT_NEGATIONS = _phrases(
    "with or without, or not, no less than, not less than, không mong muốn, hay không, không steroid"
)
# A rewording may bring these in or leave them out without changing what is claimed.
NEUTRAL_WORDS = _phrases(
    """already, besides, particularly, especially, mainly, overall, currently, further, later, once, whereas,
    although, come, work out, seem, appear, need, require, keep, stay, remain, put, bring, find, found, see,
    seen, look, think, choose, involve, contain, consist, available, supplied, due, related, linked,
    associated, based, depend, case, example, kind, type, form, part, rate, reach, carry out, perform, aim,
    help, healthcare, provider, professional, prescriber, clinician, clinical, finding, data, evidence,
    result, response, effect, action, condition, problem, present, existing, known, administer,
    administration, dose, dosage, dosing, recommend, advise, suggest, receive, treat, treatment, therapy,
    regimen, amount, total, individual, those, including, include, follow, as follows, therefore, thus,
    however, additionally, addition, generally, approximately, about, age, aged, level, state, note, indicate,
    show, ensure, important, necessary, appropriate, consider, provide, set, possibly, likely, via, route,
    course, period, duration, lasting, drug, medicine, medication, product, take, taken, give, given, patient,
    person, people, doctor, physician, usual, typical, standard, day, weigh, weight, body, old, time, make,
    sure, go, thuốc, dùng, sử dụng, bệnh nhân, người bệnh, người, liều, liều dùng, liều lượng, khuyến cáo,
    điều trị, lần, khoảng, ngoài ra"""
)
CONDITIONS: Phrases[str] = Phrases(
    (word.strip(), kind)
    for kind, words in {
        "condition": (
            "if, when, whenever, while, in case, in the event, as needed, "
            "should * occur, nếu, khi, trường hợp"
        ),
        "exception": "unless, except, other than, apart from, trừ, ngoại trừ",
        "restriction": "only, solely, chỉ dùng, chỉ nên, chỉ khi, chỉ được",
        "possibility": "may, might, can, could, possible, possibly, sometimes, potential, có thể, đôi khi",
        "certainty": "always, certainly, all, everyone, luôn",
    }.items()
    for word in words.split(",")
)
REWORDINGS: Phrases[int] = Phrases(
    (word.strip(), number)
    for number, words in enumerate(
        [
            "concomitant, concomitantly, concurrent, concurrently, "
            "coadministration, co administration, coadministered, "
            "co administered, together, combination, combine, along with, alongside, at "
            "the same time, đồng thời, phối hợp, chung",
            "monitor, watch, check, observe, assess, evaluate, measure, follow, theo dõi, kiểm tra",
            "cause, lead to, result in, produce, bring on, gây, dẫn đến",
            "risk, chance, likelihood, likely, nguy cơ",
            "report, seen, observe, describe, occur, happen, develop, experience, ghi nhận, báo cáo",
            "store, keep, kept, storage, bảo quản, giữ",
            "adjust, adjustment, change, modify, alter, titrate, điều chỉnh",
            "require, need, necessary, must",
            "immediately, right away, at once, promptly, straight away, ngay",
            "gradually, slowly, step by step, từ từ, dần",
            "caution, care, careful, carefully, cautiously, thận trọng, cẩn thận",
            "concentration, level, exposure, nồng độ",
            "inform, tell, advise, instruct, counsel, warn",
            "divided, split, chia",
            "based on, according to, depending on, theo, tùy",
            "tolerate, tolerability, tolerance",
            "try, attempt",
            "often, frequent, frequently, regularly, periodically",
            "vary, depend, differ",
            "due to, caused by, because of, secondary to",
            "begin, start, initiate, commence",
            "withhold, hold, pause, interrupt, suspend",
            "resume, restart, reinitiate",
            "prevent, prophylaxis, prophylactic",
            "worsen, worse, exacerbate, aggravate",
            "harm, damage, injury",
            "relieve, relief, ease",
            "additional, extra, further, added",
            "previous, prior, past, history, earlier",
            "rapid, quick, fast",
            "abrupt, sudden",
            "prolonged, long term, extended",
            "establish, prove, demonstrate, show",
            "calculate, work out, determine",
            "adverse reaction, adverse effect, adverse event, side effect, tác "
            "dụng phụ, tác dụng không mong muốn",
            "effectiveness, efficacy, effective",
            "sign, symptom, dấu hiệu, triệu chứng",
            "fatal, death, deadly, tử vong",
        ]
    )
    for word in words.split(",")
)
