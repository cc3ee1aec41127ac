// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>

namespace keelson {

enum class LogLevel { kDebug, kInfo, kWarning, kError };

struct LogField {
  std::string_view key;
  std::string_view value;
};

// Valid only during the call to the sink.
struct LogRecord {
  LogLevel level;
  std::string_view message;
  std::span<const LogField> fields;
};

// A copyable, thread-safe handle to wherever log records go.
class Logger {
 public:
  // Called from any thread, perhaps from several at once.
  using Sink = std::function<void(const LogRecord&)>;

  // Discards everything.
  Logger() = default;
  explicit Logger(Sink sink, LogLevel threshold = LogLevel::kInfo);

  // Writes one logfmt line per record to standard error. No value can break a line.
  static Logger ToStderr(LogLevel threshold = LogLevel::kInfo);

  // A logger that puts copies of these fields before each record's own.
  Logger With(std::initializer_list<LogField> fields) const;

  bool Enabled(LogLevel level) const { return sink_ != nullptr && level >= threshold_; }
  void Log(LogLevel level, std::string_view message,
           std::initializer_list<LogField> fields = {}) const;
  // For a sink that passes records on.
  void Log(const LogRecord& record) const;

 private:
  std::shared_ptr<const Sink> sink_;
  LogLevel threshold_ = LogLevel::kInfo;
};

}  // namespace keelson
