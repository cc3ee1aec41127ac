// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <utility>

#include "keelson/runtime/kind.h"
#include "keelson/runtime/object.h"

namespace keelson {

struct RandomObjectOptions {
  // The chance that a field is set. It falls with depth.
  double density = 0.7;
  // Of a list or a map.
  int max_items = 2;
};

// An object for round-trip tests, with awkward strings and extreme numbers in its fields. Every
// format can express it, but it is not valid. One seed gives one object, on every platform.
Object RandomObject(const Kind& kind, std::uint64_t seed, const RandomObjectOptions& options = {});

template <MessageType T>
T RandomObject(std::uint64_t seed, const RandomObjectOptions& options = {}) {
  return std::move(RandomObject(KindOf<T>(), seed, options).template As<T>());
}

}  // namespace keelson
