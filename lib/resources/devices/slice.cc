// SPDX-License-Identifier: Apache-2.0
#include "keelson/server/resource.h"
#include "resources/devices/devices.h"
#include "resources/devices/rules.h"
#include "resources/vocabulary.h"

namespace keelson::resources {
namespace devices {
namespace {

using dra::ResourceSlice;

// As in Kubernetes, a field that is then dropped raises the generation too.
void PrepareSlice(ResourceSlice& slice, const ResourceSlice* old) {
  const ResourceSlice& before = old != nullptr ? *old : ResourceSlice::default_instance();
  const std::int64_t generation = before.metadata().generation();
  if (old == nullptr || (generation < INT64_MAX && !Equal(slice.spec(), old->spec()))) {
    slice.mutable_metadata()->set_generation(generation + 1);
  }
  DropDisabledFields(*slice.mutable_spec(), before.spec());
}

Value NodeNameOf(const dra::ResourceSliceSpec& spec) {
  return spec.has_node_name() ? Value(spec.node_name()) : Value();
}

void ValidateSlice(const ResourceSlice& slice, const ResourceSlice* old, const Field& root) {
  const dra::ResourceSliceSpec& spec = slice.spec();
  if (old != nullptr && Equal(spec, old->spec())) return;
  const Field field = root / "spec";
  ValidateSliceSpec(spec, field);
  if (old == nullptr) return;
  (field / "pool" / "name").Immutable(spec.pool().name(), old->spec().pool().name());
  (field / "driver").Immutable(spec.driver(), old->spec().driver());
  (field / "nodeName").Immutable(NodeNameOf(spec), NodeNameOf(old->spec()));
}

ResourceDefinition DefineSlices() {
  ResourceDefinition definition = Resource<ResourceSlice>{
      .fields = {{"spec.nodeName", [](const ResourceSlice& s) { return s.spec().node_name(); }},
                 {"spec.driver", [](const ResourceSlice& s) { return s.spec().driver(); }}},
      .style = ResourceStyle::kBuiltin,
      .former_version = "v1beta2",
      .return_deleted = true,
      .write = {.prepare = PrepareSlice, .validate = ValidateSlice},
      .table = {NameColumn(),
                {{"Node"}, [](const ResourceSlice& s) { return s.spec().node_name(); }},
                {{"Driver"}, [](const ResourceSlice& s) { return s.spec().driver(); }},
                {{"Pool"}, [](const ResourceSlice& s) { return s.spec().pool().name(); }},
                AgeColumn()},
  };
  definition.strategy.selectable_namespace = false;
  return definition;
}

}  // namespace
}  // namespace devices

ResourceDefinition DefineResourceSlices() { return devices::DefineSlices(); }

}  // namespace keelson::resources
