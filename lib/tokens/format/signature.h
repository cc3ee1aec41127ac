// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tokens/format/key.h"

namespace keelson::tokens {

// By the key's algorithm, in the form that a JWT has. Nothing if OpenSSL fails.
std::optional<std::string> Sign(const Key& key, std::string_view text);
bool Verify(const Key& key, std::string_view text, std::string_view signature);

}  // namespace keelson::tokens
