// SPDX-License-Identifier: Apache-2.0
//
// What the tests of informers, queues, managers and elections share.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "keelson/api/core/v1/config.pb.h"
#include "keelson/client/api.h"
#include "support/check.h"

namespace keelson::test {

using Lines = std::vector<std::string>;

// What other threads have done, in order, for the test's thread to check.
class Journal {
 public:
  void Note(std::string line) {
    const std::lock_guard lock(mutex_);
    lines_.push_back(std::move(line));
    noted_.notify_all();
  }

  // The next `count` lines, or those that have come by the time that a test counts as hung.
  Lines Take(std::size_t count) {
    std::unique_lock lock(mutex_);
    TestContext().Wait(lock, noted_, [&] { return lines_.size() >= count; }).IgnoreError();
    Lines taken;
    for (; taken.size() < count && !lines_.empty(); lines_.pop_front()) {
      taken.push_back(lines_.front());
    }
    return taken;
  }
  std::string Take() {
    const Lines taken = Take(1);
    return taken.empty() ? "nothing" : taken.front();
  }
  // Takes lines up to and including `line`. False if that never comes.
  bool SkipTo(const std::string& line) {
    for (Lines next = Take(1); !next.empty(); next = Take(1)) {
      if (next.front() == line) return true;
    }
    return false;
  }
  bool empty() {
    const std::lock_guard lock(mutex_);
    return lines_.empty();
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any noted_;
  std::deque<std::string> lines_;
};

// Notes each record as its message and its fields' values.
inline Logger LoggerInto(Journal& journal, LogLevel threshold = LogLevel::kWarning) {
  return Logger(
      [&journal](const LogRecord& record) {
        std::string line(record.message);
        for (const LogField& field : record.fields) (line += " ") += field.value;
        journal.Note(std::move(line));
      },
      threshold);
}

// A blocking call on another thread, which is stopped at the end of the scope.
class BackgroundCall {
 public:
  explicit BackgroundCall(std::function<absl::Status(const Context&)> call)
      : thread_([this, run = std::move(call)](std::stop_token stop) {
          result_ = run(Context(std::move(stop)));
        }) {}

  absl::Status Join() {
    thread_.join();
    return result_;
  }
  absl::Status Stop() {
    thread_.request_stop();
    return Join();
  }

 private:
  absl::Status result_;
  std::jthread thread_;
};

inline absl::Status UntilStopped(const Context& ctx) { return ctx.Sleep(absl::InfiniteDuration()); }

// A ConfigMap whose label and datum `v` are both `value`.
inline core::v1::ConfigMap ValueMap(const std::string& name, const std::string& value) {
  core::v1::ConfigMap map;
  map.mutable_metadata()->set_name(name);
  (*map.mutable_metadata()->mutable_labels())["v"] = value;
  (*map.mutable_data())["v"] = value;
  return map;
}

inline std::string NameAndValue(const core::v1::ConfigMap& map) {
  return map.metadata().name() + "=" + map.metadata().labels().at("v");
}

// Creates or replaces a ValueMap, and returns its resourceVersion.
inline std::string PutValue(const Api<core::v1::ConfigMap>& maps, const std::string& name,
                            const std::string& value) {
  auto created = maps.Create(TestContext(), ValueMap(name, value));
  if (created.ok()) return created->metadata().resource_version();
  return Ok(maps.Update(TestContext(), ValueMap(name, value))).object.metadata().resource_version();
}

}  // namespace keelson::test
