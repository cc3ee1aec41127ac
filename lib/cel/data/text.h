// SPDX-License-Identifier: Apache-2.0
//
// Values as text, and text as characters.
#pragma once

#include <cstddef>
#include <string_view>

#include "keelson/cel/datum.h"

namespace keelson::cel {

// What `string(datum)` gives.
Datum ToText(const Datum& datum);
// RFC 3339, or an error.
Datum ParseTimestamp(std::string_view text);

// Where the character at `index` begins: the size for the one after the last, and npos beyond.
std::size_t OffsetOfCharacter(std::string_view text, std::size_t index);

}  // namespace keelson::cel
