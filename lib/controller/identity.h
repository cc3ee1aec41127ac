// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <unistd.h>

#include <array>
#include <string>

#include "base/random.h"
#include "base/strings.h"

namespace keelson::controller {

// A candidate's name in an election, when it has chosen none.
inline std::string NewCandidateIdentity() {
  std::array<char, 256> host{};
  if (gethostname(host.data(), host.size() - 1) != 0) return RandomUid();
  return Cat(host.data(), "_", RandomUid());
}

}  // namespace keelson::controller
