// SPDX-License-Identifier: Apache-2.0
#include "keelson/rest/call.h"

#include <algorithm>
#include <utility>

namespace keelson::rest {
namespace {

// Bounds the search for repeats, and the headers of the reply.
constexpr std::size_t kMaxWarnings = 256;

}  // namespace

void Call::Warn(std::string warning) const {
  if (warnings == nullptr || warnings->size() >= kMaxWarnings) return;
  if (std::ranges::find(*warnings, warning) == warnings->end()) {
    warnings->push_back(std::move(warning));
  }
}

}  // namespace keelson::rest
