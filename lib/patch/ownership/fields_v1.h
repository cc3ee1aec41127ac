// SPDX-License-Identifier: Apache-2.0
//
// Field sets as text.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "patch/ownership/field_set.h"

namespace keelson::ownership {

// Nothing when malformed. Steps of an unknown type are passed over.
std::optional<FieldSet> ParseFieldsV1(std::string_view json);
// The members of `set`, in the bytes that Kubernetes writes.
std::string ToFieldsV1(const FieldSet& set);

// False only if the set in `json` has none of the paths in `paths`. Far cheaper than parsing it.
bool MayOverlap(std::string_view json, const FieldSet& paths);

// As in messages: `.spec`, `[name="web",port=80]` or `[="value"]`.
std::string Describe(Step step);
// The paths of the first `limit` members, such as `.spec.containers[name="web"].image`.
std::vector<std::string> DescribeMembers(const FieldSet& set, std::size_t limit);

}  // namespace keelson::ownership
