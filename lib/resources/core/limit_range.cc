// SPDX-License-Identifier: Apache-2.0
#include "api/core/limit_range.h"

#include "resources/core/core.h"
#include "resources/definition.h"

namespace keelson::resources {

absl::Status AddLimitRanges(Catalog& catalog) {
  return catalog.Add(
      Builtin<core::v1::LimitRange>().CreateOnUpdate().Validate(rules::ValidateLimitRange));
}

}  // namespace keelson::resources
