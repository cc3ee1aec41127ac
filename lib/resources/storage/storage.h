// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "resources/catalog.h"
#include "resources/vocabulary.h"

namespace keelson::resources {

// TooLong, if the keys and values that are handed to a driver come to more than 256 KiB.
void ValidateDriverDataSize(const StringMap& data, const Field& field);

}  // namespace keelson::resources
