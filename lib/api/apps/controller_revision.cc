// SPDX-License-Identifier: Apache-2.0
#include "api/apps/apps.h"
#include "keelson/base/json.h"

namespace keelson::rules {

void ValidateControllerRevision(const apps::v1::ControllerRevision& revision,
                                const apps::v1::ControllerRevision* old, const Field& root) {
  const Field data = root / "data";
  if (old != nullptr) {
    data.Immutable(revision.data(), old->data());
  } else if (data.Present(revision.data().raw(), "data is mandatory")) {
    const absl::StatusOr<Value> parsed = ParseJson(revision.data().raw());
    if (!parsed.ok() || !parsed->is_map()) data.Required("data must be a valid JSON object");
  }
}

}  // namespace keelson::rules
