// SPDX-License-Identifier: Apache-2.0
//
// What several targets make their seeds and dictionaries of.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "fuzz/target.h"
#include "keelson/runtime/codec.h"

namespace keelson::fuzz {

// Reads every built-in and historical kind, and any other as Unstructured.
const Codec& AnyCodec();

// Kinds that between them have every wire form, and every sort of list and map.
std::vector<Kind> VariedKinds();

// A random object that is small enough to be mutated quickly.
Object SmallObject(const Kind& kind, std::uint64_t seed);

// SmallObjects of the VariedKinds, and a few written ones.
Texts EncodedObjects(Format format);

// The names of `kinds` and of all their fields, values of the special forms, and `more`.
Texts WordsOf(const std::vector<Kind>& kinds, Texts more = {});

// A seed that is written in YAML.
Value SeedTree(std::string_view yaml);

}  // namespace keelson::fuzz
