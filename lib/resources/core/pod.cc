// SPDX-License-Identifier: Apache-2.0
#include <algorithm>

#include "base/strings.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "resources/core/core.h"

namespace keelson::resources {
namespace {

using core::v1::Pod;

Value::Array PodCells(const Object& object) {
  const Pod& pod = object.As<Pod>();
  const auto ready = std::ranges::count_if(pod.status().container_statuses(),
                                           [](const auto& status) { return status.ready(); });
  return {Cat(ready, "/", pod.spec().containers_size()), pod.status().phase()};
}

}  // namespace

absl::Status AddPods(Catalog& catalog) {
  ResourceDefinition definition{.kind = KindOf<Pod>(),
                                .status = StatusRules(),
                                .table = NameAndAgeTable({{"Ready"}, {"Status"}}, PodCells)};
  definition.strategy.deletion.return_object = true;
  definition.strategy.write.prepare = [](const rest::Call&, Object& object, const Object* old) {
    if (old == nullptr) object.As<Pod>().mutable_status()->set_phase("Pending");
  };
  definition.strategy.fields = {
      {"spec.nodeName", [](const Object& pod) { return pod.As<Pod>().spec().node_name(); }},
      {"status.phase", [](const Object& pod) { return pod.As<Pod>().status().phase(); }},
  };
  return catalog.Add(std::move(definition));
}

}  // namespace keelson::resources
