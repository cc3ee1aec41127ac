// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <string>

#include "keelson/base/logger.h"

namespace keelson::testing {

// The last few different errors that were logged, at any level. Thread-safe.
class RecentErrors : public std::enable_shared_from_this<RecentErrors> {
 public:
  // A logger that notes errors here, and passes every record on to `next`.
  Logger Before(Logger next);

  // A heading and a line for each, oldest first. Empty if there are none.
  std::string Describe() const;

 private:
  struct Line {
    std::string text;
    int count = 1;
  };

  void Note(const LogRecord& record);

  mutable std::mutex mutex_;
  std::deque<Line> lines_;
};

}  // namespace keelson::testing
