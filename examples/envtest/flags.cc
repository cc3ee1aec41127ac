// SPDX-License-Identifier: Apache-2.0
#include "flags.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "pem_file.h"

namespace envtest {

absl::StatusOr<Flags> Flags::Parse(std::span<char* const> arguments) {
  Flags flags;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string argument = arguments[i];
    const std::size_t start = argument.find_first_not_of('-');
    if (start != 1 && start != 2) {
      return absl::InvalidArgumentError("unexpected argument " + argument + "; see --help");
    }
    const std::size_t equals = argument.find('=');
    std::string name = argument.substr(start, equals - start);
    std::ranges::replace(name, '_', '-');
    std::string value = "true";
    if (equals != std::string::npos) {
      value = argument.substr(equals + 1);
    } else if (i + 1 < arguments.size() && arguments[i + 1][0] != '-') {
      value = arguments[++i];
    }
    flags.values_[name].push_back(std::move(value));
  }
  return flags;
}

std::vector<std::string> Flags::TakeEach(const std::string& name) {
  auto taken = values_.extract(name);
  return taken ? std::move(taken.mapped()) : std::vector<std::string>();
}

std::optional<std::string> Flags::TakeLast(const std::string& name) {
  const std::vector<std::string> values = TakeEach(name);
  return values.empty() ? std::nullopt : std::optional(values.back());
}

std::vector<std::string> Flags::TakeList(const std::string& name) {
  std::vector<std::string> items;
  for (const std::string& value : TakeEach(name)) {
    for (const absl::string_view item : absl::StrSplit(value, ',', absl::SkipWhitespace())) {
      items.emplace_back(absl::StripAsciiWhitespace(item));
    }
  }
  return items;
}

absl::StatusOr<std::string> Flags::TakeFile(const std::string& name) {
  absl::StatusOr<std::string> text = ReadPem(TakeLast(name).value_or(""));
  if (text.ok()) return text;
  return absl::InvalidArgumentError("--" + name + ": " + std::string(text.status().message()));
}

absl::Status Unsupported(const std::string& flag) {
  return absl::UnimplementedError("--" + flag + " is not supported by keelson's stand-in");
}

}  // namespace envtest
