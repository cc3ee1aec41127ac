// SPDX-License-Identifier: Apache-2.0
#include "api/core/limit_range.h"

#include "keelson/rules/field.h"
#include "keelson/server/resource.h"
#include "resources/core/core.h"

namespace keelson::resources {

absl::Status AddLimitRanges(Catalog& catalog) {
  return catalog.Add(Resource<core::v1::LimitRange>{
      .style = ResourceStyle::kBuiltin,
      .create_on_update = true,
      .write = {.validate = rules::ValidateLimitRange},
  });
}

}  // namespace keelson::resources
