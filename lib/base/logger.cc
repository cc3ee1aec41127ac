// SPDX-License-Identifier: Apache-2.0
#include "keelson/base/logger.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "base/strings.h"
#include "base/system/quiet_pipes.h"

namespace keelson {
namespace {

void AppendLogText(std::string& line, std::string_view text) {
  const bool bare = !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
    return c > ' ' && c < 0x7F && c != '"' && c != '=' && c != '\\';
  });
  if (bare) {
    line += text;
  } else {
    line += Quote(text);
  }
}

void WriteToStderr(const LogRecord& record) {
  constexpr std::array kLevels = {"debug", "info", "warning", "error"};
  std::string line =
      Cat("time=", absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone()),
          " level=", kLevels[static_cast<std::size_t>(record.level)], " msg=");
  AppendLogText(line, record.message);
  for (const LogField& field : record.fields) {
    line += ' ';
    AppendLogText(line, field.key);
    line += '=';
    AppendLogText(line, field.value);
  }
  line += '\n';
  const QuietPipes quiet;
  // One call, so that lines from different threads do not mix.
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace

Logger::Logger(Sink sink, LogLevel threshold)
    : sink_(sink ? std::make_shared<const Sink>(std::move(sink)) : nullptr),
      threshold_(threshold) {}

Logger Logger::ToStderr(LogLevel threshold) { return Logger(WriteToStderr, threshold); }

Logger Logger::With(std::initializer_list<LogField> fields) const {
  if (sink_ == nullptr) return *this;
  std::vector<std::string> texts;
  texts.reserve(2 * fields.size());
  for (const LogField& field : fields) {
    texts.emplace_back(field.key);
    texts.emplace_back(field.value);
  }
  return Logger(
      [sink = sink_, kept = std::move(texts)](const LogRecord& record) {
        std::vector<LogField> all;
        for (std::size_t i = 0; i < kept.size(); i += 2) all.push_back({kept[i], kept[i + 1]});
        all.insert(all.end(), record.fields.begin(), record.fields.end());
        (*sink)({record.level, record.message, all});
      },
      threshold_);
}

void Logger::Log(LogLevel level, std::string_view message,
                 std::initializer_list<LogField> fields) const {
  Log(LogRecord{level, message, {fields.begin(), fields.size()}});
}

void Logger::Log(const LogRecord& record) const {
  if (!Enabled(record.level)) return;
  // Records are written from destructors, from catch blocks and on the library's own threads.
  try {
    (*sink_)(record);
  } catch (...) {  // NOLINT(bugprone-empty-catch): there is nowhere left to report it.
  }
}

}  // namespace keelson
