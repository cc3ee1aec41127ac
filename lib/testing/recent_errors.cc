// SPDX-License-Identifier: Apache-2.0
#include "testing/recent_errors.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"

namespace keelson::testing {
namespace {

constexpr std::size_t kMaxRecentErrors = 10;

}  // namespace

Logger RecentErrors::Before(Logger next) {
  return Logger(
      [self = shared_from_this(), logger = std::move(next)](const LogRecord& record) {
        self->Note(record);
        logger.Log(record);
      },
      LogLevel::kDebug);
}

std::string RecentErrors::Describe() const {
  const std::lock_guard lock(mutex_);
  std::string text = lines_.empty() ? "" : "\nthe last errors of what uses the Env's clients:";
  for (const Line& line : lines_) {
    Append(text, "\n  ", line.text, line.count > 1 ? Cat(" (", line.count, " times)") : "");
  }
  return text;
}

void RecentErrors::Note(const LogRecord& record) {
  if (std::ranges::count(record.fields, "error", &LogField::key) == 0) return;
  Line line{Cat(record.message, ":")};
  for (const LogField& field : record.fields) {
    Append(line.text, " ", field.key, "=", Abbreviate(field.value, 1024));
  }
  const std::lock_guard lock(mutex_);
  if (const auto same = std::ranges::find(lines_, line.text, &Line::text); same != lines_.end()) {
    line.count += same->count;
    lines_.erase(same);
  }
  lines_.push_back(std::move(line));
  if (lines_.size() > kMaxRecentErrors) lines_.pop_front();
}

}  // namespace keelson::testing
