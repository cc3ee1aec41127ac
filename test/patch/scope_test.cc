// SPDX-License-Identifier: Apache-2.0
#include "keelson/patch/scope.h"

#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/api/scheme.h"
#include "keelson/base/json.h"
#include "keelson/base/yaml.h"
#include "keelson/runtime/diff.h"
#include "keelson/runtime/encoding.h"
#include "keelson/runtime/random_object.h"
#include "support/check.h"

namespace keelson::test {
namespace {

void CheckScopeChangesNothing(const Object& object, const Value& change) {
  for (const PatchType type : {PatchType::kMerge, PatchType::kStrategic}) {
    CAPTURE(object.gvk().ToString(), MediaType(type), ToJson(change));
    const absl::StatusOr<Object> expected = Patch(object, type, change);
    const Excerpt scope = ScopeOfPatch(object, type, change);
    absl::StatusOr<Object> patched = Patch(scope.part(), type, change);
    REQUIRE(patched.status() == expected.status());
    if (!patched.ok()) continue;
    REQUIRE_OK(scope.Restore(*patched));
    CHECK(ToString(Diff(*expected, *patched)).empty());
  }
}

TEST_CASE("patching a scope gives what patching the whole object gives") {
  std::uint64_t seed = 0;
  for (const Kind& kind : BuiltinScheme().kinds()) {
    if (kind.gvk.kind.ends_with("List")) continue;
    const Object object = RandomObject(kind, ++seed);
    const Value other = ToValue(RandomObject(kind, ++seed));
    for (const auto& [key, value] : other.as_map()) {
      for (const Value& member : {value, Value()}) {
        Value change;
        change.Ensure(key) = member;
        CheckScopeChangesNothing(object, change);
      }
    }
  }
}

TEST_CASE("a scope leaves out what a patch does not name, unless a directive reaches it") {
  core::v1::Pod pod;
  pod.mutable_metadata()->add_managed_fields()->set_manager("m");
  pod.mutable_spec()->set_node_name("n");
  const Object object(pod);
  const auto [yaml, has_owners, has_spec] = GENERATE(table<std::string, bool, bool>({
      {"{metadata: {labels: {a: b}}}", false, false},
      {"{spec: {hostname: h}}", false, true},
      {"{metadata: {managedFields: null}}", true, false},
      {"{metadata: null}", true, false},
      {"{metadata: {$patch: replace}}", true, false},
      {"{$retainKeys: [metadata]}", true, true},
  }));
  const Value change = Ok(ParseYaml(yaml));
  const Excerpt scope = ScopeOfPatch(object, PatchType::kStrategic, change);
  const auto& part = scope.part().As<core::v1::Pod>();
  CHECK(part.metadata().managed_fields().empty() != has_owners);
  CHECK(part.has_spec() == has_spec);
  CheckScopeChangesNothing(object, change);
}

}  // namespace
}  // namespace keelson::test
