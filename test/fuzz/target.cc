// SPDX-License-Identifier: Apache-2.0
#include "fuzz/target.h"

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "base/strings.h"
#include "keelson/runtime/diff.h"

namespace keelson::fuzz {

void Require(bool holds, std::string_view property, std::string_view detail) {
  if (holds) return;
  std::cerr << "does not hold: " << property << '\n' << detail << '\n';
  std::abort();
}

void RequireSame(std::string_view a, std::string_view b, std::string_view property) {
  if (a == b) return;
  const std::size_t same = std::ranges::mismatch(a, b).in1 - a.begin();
  const std::size_t from = same - std::min<std::size_t>(same, 80);
  Require(false, property, Cat(Quote(a.substr(from, 200)), "\n", Quote(b.substr(from, 200))));
}

void RequireSameTree(const Value& a, const Value& b, std::string_view property) {
  // As in Go, a double from 2^53 on is written in its shortest digits, and read as that integer.
  if (a != b && ToJson(a) != ToJson(b)) Require(false, property, ToString(Diff(a, b)));
}

void RequireOk(const absl::Status& status, std::string_view property) {
  if (!status.ok()) Require(false, property, ToStd(status.message()));
}

bool Refused(const absl::Status& status, std::initializer_list<Reason> documented) {
  if (status.ok()) return false;
  const Reason reason = ToApiStatus(status).reason().empty() ? Reason::kUnknown : ReasonOf(status);
  if (std::ranges::count(documented, reason) == 0) {
    Require(false, "an error has a documented reason",
            Cat(ReasonName(reason), ": ", status.message()));
  }
  Require(!status.message().empty(), "an error says why");
  return true;
}

}  // namespace keelson::fuzz
