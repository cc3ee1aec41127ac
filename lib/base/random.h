// SPDX-License-Identifier: Apache-2.0
//
// All thread-safe. Nothing here is fit for a secret.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace keelson {

// From 0 up to, and not including, `bound`.
std::uint64_t RandomBelow(std::uint64_t bound);

// A version 4 UUID in lower case.
std::string RandomUid();

// What follows a generateName: consonants and digits that spell no word.
std::string RandomSuffix(std::size_t size = 5);

}  // namespace keelson
