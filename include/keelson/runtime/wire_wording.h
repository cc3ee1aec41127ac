// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "absl/status/status.h"

namespace keelson {

// The message of an error from Decode or FromValue, as an API server gives it. A value of the wrong
// type is told of as Go's decoder does, since clients match on that, and then its exact place.
std::string WireWording(const absl::Status& decoding_error);

}  // namespace keelson
