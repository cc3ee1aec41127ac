// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "re2/re2.h"

namespace keelson::structural {

// Keeps RE2 out of the public header.
class Pattern : public RE2 {
 public:
  using RE2::RE2;
};

}  // namespace keelson::structural
