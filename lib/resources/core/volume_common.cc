// SPDX-License-Identifier: Apache-2.0
#include "resources/core/volume_common.h"

#include "api/core/claim.h"
#include "base/strings.h"

namespace keelson::resources {

std::string FormatAccessModes(const rules::List<std::string>& modes) {
  std::string text;
  for (const auto& [mode, brief] : {std::pair{"ReadWriteOnce", "RWO"},
                                    {"ReadOnlyMany", "ROX"},
                                    {"ReadWriteMany", "RWX"},
                                    {"ReadWriteOncePod", "RWOP"}}) {
    if (rules::Contains(modes, mode)) Append(text, text.empty() ? "" : ",", brief);
  }
  return text;
}

void WarnOfClassAnnotation(const ObjectMeta& metadata, const rest::Call& call) {
  if (!metadata.annotations().contains(rules::kClassAnnotation)) return;
  call.Warn(Cat("metadata.annotations[", rules::kClassAnnotation,
                "]: deprecated since v1.8; use \"storageClassName\" attribute instead"));
}

}  // namespace keelson::resources
