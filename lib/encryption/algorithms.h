// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace keelson::encryption {

// One way to encrypt. Its output is a random nonce and then the ciphertext. Both functions take the
// secret, the storage key and the text, and give nothing if they fail.
struct Algorithm {
  using Function = std::optional<std::string> (*)(std::string_view, std::string_view,
                                                  std::string_view);

  std::string_view name;
  bool takes_short_keys;  // Of 16 or 24 bytes, beside 32.
  Function seal;          // Null if this build lacks it.
  Function open;
};

// Null for any other name than aescbc, aesgcm and secretbox.
const Algorithm* FindAlgorithm(std::string_view name);

}  // namespace keelson::encryption
