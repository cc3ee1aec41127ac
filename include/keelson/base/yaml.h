// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "keelson/base/json.h"
#include "keelson/base/value.h"

namespace keelson {

// Reads YAML 1.1 documents as Kubernetes does, in UTF-8 or (with a byte order mark) UTF-16. Empty
// documents are left out.
//
// InvalidArgument: malformed, in another encoding, nested too deeply, or aliases that add over
// 16 MiB; the message gives the line.
absl::StatusOr<std::vector<Value>> ParseYamlDocuments(std::string_view text,
                                                      const ParseOptions& options = {});

// Likewise for at most one document; with none, the value is null.
absl::StatusOr<Value> ParseYaml(std::string_view text, const ParseOptions& options = {});

// One document in block style, which reads back as the same value.
std::string ToYaml(const Value& value);

}  // namespace keelson
