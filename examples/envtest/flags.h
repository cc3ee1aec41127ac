// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace envtest {

// A command line as Go programs take it: `--name=value`, `--name value`, or `--name` for "true",
// with one dash or two, any number of times. Each flag is taken out by the code that acts on it,
// so that those which nothing acts on are left.
class Flags {
 public:
  // InvalidArgument: an argument belongs to no flag.
  static absl::StatusOr<Flags> Parse(std::span<char* const> arguments);

  std::vector<std::string> TakeEach(const std::string& name);
  std::optional<std::string> TakeLast(const std::string& name);
  // The items between the commas of each value.
  std::vector<std::string> TakeList(const std::string& name);
  // The text of the last file named; empty if there is none.
  absl::StatusOr<std::string> TakeFile(const std::string& name);
  bool Has(const std::string& name) const { return values_.contains(name); }

  const std::map<std::string, std::vector<std::string>>& rest() const { return values_; }

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

// For a flag, or a value of one, that would change what the real program does.
absl::Status Unsupported(const std::string& flag);

}  // namespace envtest
