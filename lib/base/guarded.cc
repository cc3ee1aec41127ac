// SPDX-License-Identifier: Apache-2.0
#include "base/guarded.h"

#include <exception>

#include "base/strings.h"

namespace keelson {

std::string DescribeException() {
  try {
    throw;
  } catch (const std::exception& error) {
    return Cat("exception: ", error.what());
  } catch (...) {
    return "exception of an unknown type";
  }
}

absl::Status ThrownError(const std::string& description) {
  return absl::InternalError(Cat("threw an ", description));
}

}  // namespace keelson
