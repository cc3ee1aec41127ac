// SPDX-License-Identifier: Apache-2.0
#include "meta/status_text.h"

#include <algorithm>
#include <charconv>
#include <cstdint>

#include "base/strings.h"

namespace keelson::status_text {
namespace {

constexpr std::string_view kSeparator = "; ";

// Double quotes are common in a cause, and become backquotes. The rest is percent-encoded.
void AppendPlain(std::string& out, std::string_view text) {
  constexpr std::string_view kHex = "0123456789ABCDEF";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || byte > '~' || c == '%' || c == ';' || c == '\'' || c == '\\' || c == '`') {
      out += {'%', kHex[byte >> 4], kHex[byte & 15]};
    } else {
      out += c == '"' ? '`' : c;
    }
  }
}

std::string FromPlain(std::string_view text) {
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '%' && at + 2 < text.size()) {
      unsigned char byte = 0;
      std::from_chars(text.data() + at + 1, text.data() + at + 3, byte, 16);
      out += static_cast<char>(byte);
      at += 2;
    } else {
      out += text[at] == '`' ? '"' : text[at];
    }
  }
  return out;
}

template <typename Number>
Number NumberAtStart(std::string_view text) {
  Number number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

void AppendEntry(std::string& out, std::string_view key, std::string_view value) {
  AppendPlain(out.append(kSeparator).append(key).append("="), value);
}

void AppendUnlessEmpty(std::string& out, std::string_view key, std::string_view value) {
  if (!value.empty()) AppendEntry(out, key, value);
}

void AppendDetails(std::string& out, const meta::v1::StatusDetails& details) {
  const std::size_t size = out.size();
  AppendUnlessEmpty(out, "name", details.name());
  AppendUnlessEmpty(out, "group", details.group());
  AppendUnlessEmpty(out, "kind", details.kind());
  AppendUnlessEmpty(out, "uid", details.uid());
  if (details.retry_after_seconds() != 0) {
    AppendEntry(out, "retryAfterSeconds", Cat(details.retry_after_seconds()));
  }
  for (const meta::v1::StatusCause& cause : details.causes()) {
    AppendEntry(out, "cause", cause.reason());
    AppendUnlessEmpty(out, "field", cause.field());
    AppendUnlessEmpty(out, "why", cause.message());
  }
  if (out.size() == size) AppendEntry(out, "details", "none");
}

void AppendListMeta(std::string& out, const meta::v1::ListMeta& metadata) {
  AppendUnlessEmpty(out, "selfLink", metadata.self_link());
  AppendUnlessEmpty(out, "resourceVersion", metadata.resource_version());
  AppendUnlessEmpty(out, "continue", metadata.continue_());
  if (metadata.has_remaining_item_count()) {
    AppendEntry(out, "remainingItemCount", Cat(metadata.remaining_item_count()));
  }
}

void SetDetail(std::string_view key, const std::string& value, meta::v1::StatusDetails& details) {
  if (key == "name") details.set_name(value);
  if (key == "group") details.set_group(value);
  if (key == "kind") details.set_kind(value);
  if (key == "uid") details.set_uid(value);
  if (key == "retryAfterSeconds") details.set_retry_after_seconds(NumberAtStart<int>(value));
  if (key == "cause") details.add_causes();
  if (details.causes().empty() || value.empty()) return;
  meta::v1::StatusCause& cause = *details.mutable_causes(details.causes_size() - 1);
  if (key == "cause") cause.set_reason(value);
  if (key == "field") cause.set_field(value);
  if (key == "why") cause.set_message(value);
}

void SetEntry(std::string_view key, const std::string& value, meta::v1::Status& status) {
  if (key == "status") {
    status.set_status(value);
  } else if (key == "selfLink") {
    status.mutable_metadata()->set_self_link(value);
  } else if (key == "resourceVersion") {
    status.mutable_metadata()->set_resource_version(value);
  } else if (key == "continue") {
    status.mutable_metadata()->set_continue_(value);
  } else if (key == "remainingItemCount") {
    status.mutable_metadata()->set_remaining_item_count(NumberAtStart<std::int64_t>(value));
  } else {
    SetDetail(key, value, *status.mutable_details());
  }
}

// Takes what comes before `separator`, and that too, off the front of `text`.
std::string_view TakeUpTo(std::string_view& text, std::string_view separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + separator.size()));
  return part;
}

}  // namespace

std::string Write(const meta::v1::Status& status) {
  std::string out = Cat(status.code(), status.reason().empty() ? "" : " ");
  AppendPlain(out, status.reason());
  if (status.status() != "Failure") AppendEntry(out, "status", status.status());
  if (status.has_details()) AppendDetails(out, status.details());
  AppendListMeta(out, status.metadata());
  return out;
}

Head ReadHead(std::string_view text) {
  std::string_view head = TakeUpTo(text, kSeparator);
  const int code = NumberAtStart<int>(TakeUpTo(head, " "));
  return {code, head};
}

meta::v1::Status Read(std::string_view text) {
  meta::v1::Status status;
  status.set_status("Failure");
  const Head head = ReadHead(TakeUpTo(text, kSeparator));
  if (head.code != 0) status.set_code(head.code);
  if (!head.reason.empty()) status.set_reason(FromPlain(head.reason));
  while (!text.empty()) {
    std::string_view entry = TakeUpTo(text, kSeparator);
    const std::string_view key = TakeUpTo(entry, "=");
    SetEntry(key, FromPlain(entry), status);
  }
  return status;
}

}  // namespace keelson::status_text
