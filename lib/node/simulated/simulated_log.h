// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"

namespace keelson::node {

// The last lines that one run of a container wrote. They are numbered from its very first.
class SimulatedLog {
 public:
  struct Line {
    absl::Time time;
    std::string text;  // With its "\n".
  };

  // The last line need not end in "\n".
  void Write(absl::Time time, std::string_view lines);

  // The number of the next line.
  std::uint64_t end() const { return dropped_ + lines_.size(); }
  // Those that it still has, from that number on.
  std::vector<Line> From(std::uint64_t number) const;

 private:
  void Trim();

  std::vector<Line> lines_;
  std::uint64_t dropped_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace keelson::node
