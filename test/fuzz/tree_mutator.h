// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <string>

#include "fuzz/target.h"
#include "keelson/base/value.h"

namespace keelson::fuzz {

// Makes one random change to `tree`. Most changes to the bytes of JSON only break its syntax, and
// never reach the code behind the parser. `edit` changes a key or a string.
void MutateTree(Value& tree, const Texts& words, unsigned seed,
                const std::function<void(std::string&)>& edit);

}  // namespace keelson::fuzz
