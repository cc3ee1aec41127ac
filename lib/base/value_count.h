// SPDX-License-Identifier: Apache-2.0
//
// How many values a document has. A value takes some twenty times the two bytes that can spell it,
// so a limit on bytes alone says little about memory. Keys are not values; maps and arrays are.
#pragma once

#include <cstddef>
#include <string_view>

#include "keelson/base/value.h"

namespace keelson {

std::size_t CountValues(const Value& value);

// Builds no tree. It stops at the first fault in the text, and as soon as it is past `most`.
std::size_t CountJsonValues(std::string_view text, std::size_t most);

// Of all the documents, with their aliases expanded. Its memory is bounded by `most`. It gives
// some larger number for a text that is past `most`, and zero for one that is malformed.
std::size_t CountYamlValues(std::string_view text, std::size_t most);

}  // namespace keelson
