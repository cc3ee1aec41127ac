// SPDX-License-Identifier: Apache-2.0
#include "base/random.h"

#include <cstdint>
#include <string_view>

#include "absl/numeric/int128.h"
#include "absl/random/random.h"
#include "base/simulated.h"

namespace keelson {
namespace {

// Seeded by the system, once for each thread, so that drawing takes no lock and no system call.
std::uint64_t RandomBits() {
  if (simulated_system != nullptr) return simulated_system->Random();
  thread_local absl::BitGen generator;
  return generator();
}

}  // namespace

std::uint64_t RandomBelow(std::uint64_t bound) {
  return absl::Uint128High64(absl::uint128(RandomBits()) * bound);
}

std::string RandomUid() {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string uid = "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx";
  std::uint64_t bits = 0;
  std::size_t drawn = 0;
  for (char& c : uid) {
    if (c != 'x' && c != 'y') continue;
    bits = drawn++ % 16 == 0 ? RandomBits() : bits >> 4;
    c = kHex[c == 'x' ? bits & 0xF : (bits & 0x3) | 0x8];
  }
  return uid;
}

std::string RandomSuffix(std::size_t size) {
  constexpr std::string_view kAlphabet = "bcdfghjklmnpqrstvwxz2456789";
  std::string suffix(size, ' ');
  for (char& c : suffix) c = kAlphabet[RandomBits() % kAlphabet.size()];
  return suffix;
}

}  // namespace keelson
