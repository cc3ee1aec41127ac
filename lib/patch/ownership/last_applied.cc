// SPDX-License-Identifier: Apache-2.0
#include "patch/ownership/last_applied.h"

#include "keelson/base/json.h"
#include "patch/ownership/compare.h"
#include "patch/ownership/configuration.h"

namespace keelson::ownership {
namespace {

constexpr char kLastApplied[] = "kubectl.kubernetes.io/last-applied-configuration";
constexpr std::size_t kMaxAnnotationsSize = std::size_t{256} * 1024;

}  // namespace

FieldSet UnchangedSinceLastApplied(const Kind& kind, const Value& live) {
  const absl::StatusOr<Value> last =
      ParseJson(live["metadata"]["annotations"][kLastApplied].as_string());
  if (!last.ok() || (*last)["apiVersion"] != live["apiVersion"] ||
      !CheckConfiguration(Shape(kind), *last).ok()) {
    return {};
  }
  return Difference(FieldsOf(Shape(kind), *last, {}), Compare(kind, *last, live, {}), kAnyMark);
}

void RefreshLastApplied(Value configuration, ObjectMeta& metadata) {
  auto& annotations = *metadata.mutable_annotations();
  const auto found = annotations.find(kLastApplied);
  if (found == annotations.end() || found->second.empty()) return;
  if (configuration["metadata"]["annotations"].is_map()) {
    configuration.Ensure("metadata").Ensure("annotations").mutable_map().Erase(kLastApplied);
  }
  found->second = ToJson(configuration) + "\n";
  std::size_t size = 0;
  for (const auto& [key, value] : annotations) size += key.size() + value.size();
  if (size > kMaxAnnotationsSize) annotations.erase(found);
}

}  // namespace keelson::ownership
