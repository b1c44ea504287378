"""Everything that Assay says in its own words, in English and Vietnamese."""

from assay.ask.answers import Language

_WORDING = {
    "evidence": ("Show evidence", "Xem căn cứ"),
    "greeting": ("Ask me about anything in this library.", "Bạn có thể hỏi về nội dung trong thư viện này."),
    "lead": ("What the source says about {products}:", "Tài liệu ghi về {products}:"),
    "lead_partial": ("The source answers only in part. On {products} it says:", "Tài liệu chỉ trả lời được một phần. Về {products}, tài liệu ghi:"),
    "lead_abstain": ("I cannot tell from this library. On {products} it says only:", "Tôi không tìm thấy câu trả lời trong thư viện này. Về {products}, tài liệu chỉ ghi:"),
    "lead_sought": ("These entries mention it:", "Các mục sau có nhắc đến điều này:"),
    "lead_conflict": ("The sources disagree about {products}. Check both:", "Các tài liệu ghi khác nhau về {products}. Hãy đối chiếu cả hai:"),
    "calculation": ("Calculated from the source", "Tính từ tài liệu"),
    "abstain": ("I cannot tell from this library.", "Tôi không tìm thấy câu trả lời trong thư viện này."),
    "which": ("Which {noun} do you mean?", "Bạn muốn hỏi về {noun} nào?"),
    "which_of": ("“{name}” fits several entries. Which do you mean?", "“{name}” ứng với nhiều mục. Bạn muốn hỏi mục nào?"),
    "did_you_mean": (
        "“{name}” is not in this library. A similar name can be another {noun}, so choose one only if you meant it.",
        "Thư viện không có “{name}”. Tên gần giống có thể là {noun} khác, nên chỉ chọn nếu đúng là bạn muốn hỏi.",
    ),
    "unknown": ("“{name}” is not in this library.", "Thư viện không có “{name}”."),
    "unnamed": ("The question names no {noun} in this library.", "Câu hỏi không nêu {noun} nào có trong thư viện."),
    "empty": ("The library is empty.", "Thư viện chưa có tài liệu."),
    "no_facet": ("The source on {entity} does not cover {facet}.", "Tài liệu về {entity} không có nội dung {facet}."),
    "stand_in": (
        "The source on {entity} has no section on {facet}; this is the nearest text.",
        "Tài liệu về {entity} không có mục {facet}; đây là nội dung gần nhất.",
    ),
    "none_for": (
        "The source on {entity} gives no {facet} for {people}. A dose for others must not be used instead.",
        "Tài liệu về {entity} không nêu {facet} cho {people}. Không dùng liều của đối tượng khác để thay thế.",
    ),
    "none_for_patient": (
        "The source on {entity} gives no {facet} for {people} of this age or weight. A dose for others must not be used instead.",
        "Tài liệu về {entity} không nêu {facet} cho {people} ở tuổi hoặc cân nặng này. Không dùng liều của đối tượng khác để thay thế.",
    ),
    "not_specific": (
        "This text is not specific to {people}, and may not apply.",
        "Nội dung này không dành riêng cho {people} và có thể không áp dụng được.",
    ),
    "each_alone": ("Each dose is for that one alone, not for a combination.", "Mỗi liều là của riêng từng thuốc, không phải của chế phẩm phối hợp."),
    "shares_words": ("These passages share words with the question, and may not answer it.", "Các đoạn này có cùng từ ngữ với câu hỏi, nhưng có thể chưa trả lời được."),
    "only_for": ("These doses are only for {people}.", "Các liều này chỉ dành cho {people}."),
    "not_mentioned": ("These passages do not mention {topics}.", "Các đoạn này không nhắc đến {topics}."),
    "nothing_on": ("I found nothing on {topics} in the source on {entity}.", "Tôi không thấy {topics} trong tài liệu về {entity}."),
    "nothing_found": ("I found nothing on {topics}.", "Tôi không thấy nội dung nào về {topics}."),
    "no_pair": ("The sources do not speak of {names} together.", "Tài liệu không nói về việc dùng chung {names}."),
    "by_class": ("The source does not name {name} here, only the class that it belongs to.", "Ở đây tài liệu không nêu tên {name}, chỉ nêu nhóm của nó."),
    "no_subject": ("The question names no entry, so these only share its words.", "Câu hỏi không nêu tên mục nào, nên đây chỉ là các đoạn có cùng từ ngữ."),
    "spelling": ("I read “{said}” as {entity}.", "Tôi hiểu “{said}” là {entity}."),
    "brand": (
        "The library has nothing on the brand “{said}”. This is {entity}, whose form and strength may differ.",
        "Thư viện không có biệt dược “{said}”. Đây là {entity}, có thể khác về dạng và hàm lượng.",
    ),
    "variant": ("The source describes {entity}, which is not the same product as “{said}”.", "Tài liệu mô tả {entity}, không phải cùng sản phẩm với “{said}”."),
    "combination": ("The source describes a combination: {product}.", "Tài liệu mô tả một chế phẩm phối hợp: {product}."),
    "other_route": ("You asked about use {asked}, but the source describes use {given}.", "Bạn hỏi về {asked}, nhưng tài liệu mô tả {given}."),
    "other_form": ("The source does not describe this form ({asked}).", "Tài liệu không mô tả dạng này ({asked})."),
    "several_products": ("The library has several products of this name. Check which is yours.", "Thư viện có nhiều sản phẩm cùng tên. Hãy kiểm tra đúng sản phẩm của bạn."),
    "table": ("A table could not be read with confidence: see “{section}” in {source}.", "Có một bảng không đọc được chắc chắn: xem mục “{section}” trong {source}."),
    "table_on_page": ("A table or page could not be read with confidence: see page {page} of {source}.", "Có một bảng hoặc trang không đọc được chắc chắn: xem trang {page} của {source}."),
    "goes_on": ("This is not the whole section. It goes on with: {headings}.", "Đây chưa phải toàn bộ mục. Phần còn lại: {headings}."),
    "show_all": ("Show the whole section", "Nêu đầy đủ"),
    "sought": ("This lists what the library holds, and recommends nothing.", "Đây là danh sách có trong thư viện, không phải lời khuyên điều trị."),
    "sought_some": ("There may be more. This list recommends nothing.", "Có thể còn mục khác. Danh sách này không phải lời khuyên điều trị."),
    "model_failed": ("The model could not be used, so only rules read the question.", "Không dùng được mô hình, nên câu hỏi chỉ được đọc bằng quy tắc."),
    "as_given": ("{text}", "{text}"),
    "computed": ("{weight} kg × {rate} = {total}", "{weight} kg × {rate} = {total}"),  # noqa: RUF001
    "a_day": (" a day", " mỗi ngày"),
    "capped": (", capped at the stated maximum ({limit})", ", được giới hạn theo mức tối đa trong tài liệu ({limit})"),
    "within": (", within the stated maximum ({limit})", ", không vượt mức tối đa trong tài liệu ({limit})"),
    "also_limit": ("; the stated maximum ({limit}) also applies", "; đồng thời phải tuân theo mức tối đa trong tài liệu ({limit})"),
    "check_sum": ("A calculation is no prescription: check its premises.", "Phép tính không thay cho chỉ định: hãy kiểm tra các căn cứ."),
    "no_rate": ("The source gives no dose by weight here, so none was calculated.", "Ở đây tài liệu không nêu liều theo cân nặng, nên không có phép tính."),
    "provider_unavailable": ("The model could not be reached, so this is the source's own wording.", "Không kết nối được mô hình, nên đây là nguyên văn tài liệu."),
    "request_budget_exhausted": ("The model's budget is spent, so this is the source's own wording.", "Đã hết hạn mức dùng mô hình, nên đây là nguyên văn tài liệu."),
    "malformed_output": ("The model's reply could not be read, so this is the source's own wording.", "Không đọc được phản hồi của mô hình, nên đây là nguyên văn tài liệu."),
    "ungrounded_number": ("The model gave a figure that the source does not, so the source's own wording stands in its place.", "Mô hình đưa ra con số không có trong tài liệu, nên phần đó được thay bằng nguyên văn."),
    "unsupported_claim": ("Some of the model's wording failed its checks, so the source's own stands in its place.", "Một phần câu trả lời của mô hình không qua kiểm tra, nên được thay bằng nguyên văn."),
    "incomplete_answer": ("The model left something out, so the source's own wording was added.", "Mô hình bỏ sót nội dung, nên nguyên văn tài liệu được bổ sung."),
}  # fmt: skip


def say(key: str, language: Language, **values: str) -> str:
    return _WORDING[key][language == "vi"].format(**values)
