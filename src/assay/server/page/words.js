// The page's own words, in English and Vietnamese. An answer comes worded in the language of its question.

import { saved } from "./saved.js";

const WORDS = {
  welcome: ["What do you need to look up?", "Bạn cần tra cứu điều gì?"],
  promise: [
    "Answers come only from this library, and each shows its evidence. Where the library does not say, you are told so.",
    "Câu trả lời chỉ lấy từ thư viện này và luôn kèm căn cứ. Nếu thư viện không đề cập, bạn sẽ được báo rõ.",
  ],
  size: ["Browse the library ({})", "Xem danh mục ({})"],
  library: ["Library", "Danh mục"],
  browse: ["Browse the library", "Xem danh mục"],
  empty: ["The library is empty.", "Thư viện chưa có tài liệu."],
  filter: ["Find a name", "Tìm theo tên"],
  more: ["Show more ({})", "Xem thêm ({})"],
  noMatch: ["No name matches.", "Không có tên nào khớp."],
  question: ["Your question", "Câu hỏi của bạn"],
  placeholder: ["Ask in English or Vietnamese", "Hỏi bằng tiếng Việt hoặc tiếng Anh"],
  send: ["Ask", "Gửi"],
  new: ["New conversation", "Trò chuyện mới"],
  conversations: ["Conversations", "Các cuộc trò chuyện"],
  earlier: ["{} earlier turns are not shown.", "{} lượt trước đó không được hiển thị."],
  close: ["Close", "Đóng"],
  dark: ["Dark colours", "Giao diện tối"],
  otherLanguage: ["Tiếng Việt", "English"],
  delete: ["Delete", "Xóa"],
  deleteTitle: ["Delete this conversation for good?", "Xóa vĩnh viễn cuộc trò chuyện này?"],
  cancel: ["Cancel", "Hủy"],
  looking: ["Looking it up…", "Đang tra cứu…"],
  lookingFor: ["Looking up {}…", "Đang tra cứu {}…"],
  again: ["Try again", "Thử lại"],
  copy: ["Copy", "Sao chép"],
  copied: ["Copied", "Đã sao chép"],
  notCopied: ["Could not copy", "Không sao chép được"],
  source: ["Source: {}", "Nguồn: {}"],
  rest: ["More from the source", "Xem thêm trong tài liệu"],
  noEvidence: ["The answer in view quotes nothing.", "Câu trả lời đang xem không có trích dẫn."],
  evidence: ["Evidence", "Căn cứ"],
  showPage: ["Show it in the source", "Xem trong tài liệu"],
  shortPage: ["p. {}", "tr. {}"],
  shortPdfPage: ["PDF p. {}", "tr. PDF {}"],
  printedPage: ["Printed page {}", "Trang in {}"],
  pdfPage: ["PDF page {}", "Trang PDF {}"],
  picture: ["Page {} of the PDF", "Trang {} của tệp PDF"],
  wholePage: ["Whole page", "Toàn trang"],
  quoteOnly: ["Zoom to the quote", "Phóng to đoạn trích"],
  unmarked: ["The quote could not be marked on this page.", "Không đánh dấu được đoạn trích trên trang này."],
  jumbled: [
    "This table has lost its layout, so a figure may seem to belong to the wrong row. Check the original.",
    "Bảng này đã mất bố cục nên số liệu có thể bị lẫn giữa các dòng. Hãy đối chiếu bản gốc.",
  ],
  download: ["Download the PDF", "Tải tệp PDF"],
  keyTitle: ["Access key", "Khóa truy cập"],
  keyNeeded: ["Enter the key that you were given for this library.", "Nhập khóa bạn được cấp cho thư viện này."],
  keyWrong: ["That key was not accepted.", "Khóa không đúng."],
  go: ["Continue", "Tiếp tục"],
  tooLong: ["A question may have at most {} characters.", "Câu hỏi chỉ được dài tối đa {} ký tự."],

  // By the server's error codes
  key_needed: ["This library needs an access key.", "Thư viện này cần khóa truy cập."],
  not_found: [
    "This source has been replaced or removed since the answer was given. Ask again to see what the library says now.",
    "Tài liệu này đã được thay thế hoặc gỡ bỏ sau khi có câu trả lời. Hãy hỏi lại để xem nội dung hiện tại.",
  ],
  unknown_conversation: ["This conversation has been deleted. Begin a new one.", "Cuộc trò chuyện này đã bị xóa. Hãy bắt đầu cuộc mới."],
  invalid: ["That question cannot be read. Please reword it.", "Không đọc được câu hỏi. Vui lòng viết lại."],
  too_many_requests: ["Too many requests. Wait a moment.", "Có quá nhiều yêu cầu. Vui lòng chờ một lát."],
  busy: ["The server is busy.", "Máy chủ đang bận."],
  library_unavailable: [
    "The library cannot be reached just now. That says nothing about what it holds.",
    "Hiện không kết nối được thư viện. Điều này không có nghĩa là thư viện không có câu trả lời.",
  ],
  offline: ["The server cannot be reached.", "Không kết nối được máy chủ."],
  internal: ["Something went wrong on the server.", "Máy chủ gặp lỗi."],
};

export function language() {
  const preferred = navigator.languages.map((tag) => tag.slice(0, 2));
  return [saved.language.get(), ...preferred].find((code) => code === "en" || code === "vi") ?? "en";
}

export function say(key, value = "", code = language()) {
  const text = typeof value === "number" ? value.toLocaleString(code) : value;
  return WORDS[key][code === "vi" ? 1 : 0].replace("{}", () => text);
}

export const explain = (failure) => say(Object.hasOwn(WORDS, failure.code) ? failure.code : "internal");

export function translatePage() {
  document.documentElement.lang = language();
  for (const element of document.querySelectorAll("[data-say], [data-label], [data-placeholder]")) {
    const { say: text, label, placeholder } = element.dataset;
    if (text) element.textContent = say(text);
    if (label) element.setAttribute("aria-label", say(label));
    if (label && element.matches("button")) element.title = say(label);
    if (placeholder) element.placeholder = say(placeholder);
  }
}
