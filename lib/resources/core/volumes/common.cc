// SPDX-License-Identifier: Apache-2.0
#include "resources/core/volumes/common.h"

#include <optional>
#include <string_view>

#include "base/strings.h"
#include "keelson/api/annotations.h"
#include "keelson/api/core/v1/claim.pb.h"
#include "resources/vocabulary.h"

namespace keelson::resources {

std::string FormatAccessModes(const List<std::string>& modes) {
  std::string text;
  for (const auto& [mode, brief] : {std::pair{"ReadWriteOnce", "RWO"},
                                    {"ReadOnlyMany", "ROX"},
                                    {"ReadWriteMany", "RWX"},
                                    {"ReadWriteOncePod", "RWOP"}}) {
    if (Contains(modes, mode)) Append(text, text.empty() ? "" : ",", brief);
  }
  return text;
}

void WarnOfClassAnnotation(const ObjectMeta& metadata, const rest::Call& call) {
  if (!metadata.annotations().contains(api::kClassAnnotation)) return;
  call.Warn(Cat("metadata.annotations[", api::kClassAnnotation,
                "]: deprecated since v1.8; use \"storageClassName\" attribute instead"));
}

}  // namespace keelson::resources
