// SPDX-License-Identifier: Apache-2.0
//
// The input is {"object": ..., "patch": ...}. A list is a JSON patch; anything else is tried as a
// merge patch, a strategic merge patch and a configuration to apply.
#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "fuzz/samples.h"
#include "keelson/api/latest.h"
#include "keelson/base/json.h"
#include "keelson/patch/apply.h"
#include "keelson/patch/patch.h"
#include "keelson/runtime/diff.h"
#include "patch/ownership/fields_v1.h"

namespace keelson::fuzz {
namespace {

constexpr std::string_view kPatchedPod = R"(
  {apiVersion: v1, kind: Pod, metadata: {name: a, labels: {b: c}, finalizers: [x, z]},
   spec: {containers: [{name: c, args: [d], ports: [{containerPort: 80, protocol: TCP}]}, {name: e}],
          volumes: [{name: v, emptyDir: {}}], nodeSelector: {f: g}}})";

constexpr std::string_view kPodPatches[] = {
    R"([{op: add, path: /spec/containers/-, value: {name: f}}, {op: remove, path: /metadata/labels/b},
        {op: test, path: /kind, value: Pod}, {op: replace, path: /metadata/finalizers/-1, value: w}])",
    R"([{op: copy, from: /spec, path: /spec/a~1b}, {op: move, from: /spec/volumes/0, path: ""}])",
    R"({metadata: {labels: {b: null}, $deleteFromPrimitiveList/finalizers: [x]},
        spec: {$setElementOrder/containers: [{name: e}, {name: c}],
               containers: [{name: c, ports: [{containerPort: 80, $patch: delete}]}],
               volumes: [{name: v, $retainKeys: [name, secret], secret: {}}],
               nodeSelector: {$patch: replace, h: i}}})",
    R"({apiVersion: v1, kind: Pod, metadata: {name: a, finalizers: [w], annotations: {
          kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"nodeSelector":{"f":"g"}}}'}},
        spec: {containers: [{name: c, args: [j], ports: [{containerPort: 81}],
                             resources: {limits: {cpu: 0.5}}}], nodeSelector: {f: k}}})",
};

Value WithoutNulls(const Value& value) { return MergePatch(Value(), value); }

void CheckJsonPatch(const Value& document, const Value& patch) {
  const absl::StatusOr<Value> patched = JsonPatch(document, patch);
  if (Refused(patched.status(),
              {Reason::kBadRequest, Reason::kInvalid, Reason::kRequestEntityTooLarge})) {
    return;
  }
  RequireOk(ParseJson(ToJson(*patched)).status(), "a patched document can be read");
  Value stepwise = document;
  for (const Value& operation : patch.as_array()) {
    stepwise = Must(JsonPatch(std::move(stepwise), Value::Array{operation}), "each step applies");
  }
  RequireSameTree(*patched, stepwise, "a JSON patch is its operations in turn");
}

void CheckMergePatch(const Value& document, const Value& patch) {
  const Value merged = MergePatch(document, patch);
  RequireSameTree(merged, MergePatch(merged, patch), "a merge patch is idempotent");
  RequireSameTree(WithoutNulls(merged),
                  WithoutNulls(MergePatch(document, MakeMergePatch(document, merged))),
                  "MakeMergePatch leads to its target");
}

void CheckStrategicPatch(const Value& document, const Value& patch, const Schema& schema) {
  const absl::StatusOr<Value> patched = StrategicMergePatch(document, patch, schema);
  if (Refused(patched.status(), {Reason::kBadRequest, Reason::kInvalid, Reason::kUnknown,
                                 Reason::kRequestEntityTooLarge})) {
    return;
  }
  if (patch.Find("$patch") != nullptr || patch.Find("$retainKeys") != nullptr) return;
  for (const auto& [key, before] : document.as_map()) {
    const auto names_it = [&](const Value::Map::Member& member) {
      return member.first.ends_with(key);
    };
    if (std::ranges::any_of(patch.as_map(), names_it)) continue;
    RequireSameTree(before, (*patched)[key], "a strategic patch leaves what it does not name");
  }
}

// `canonical` says that the sets are of keelson's writing.
void CheckFieldSets(const Object& object, bool canonical) {
  for (const auto& entry : object.metadata().managed_fields()) {
    const std::optional<ownership::FieldSet> set =
        ownership::ParseFieldsV1(entry.fields_v1().raw());
    Require(set || !canonical, "a field set that was written reads back");
    if (!set) continue;
    const std::string text = ownership::ToFieldsV1(*set);
    const std::optional<ownership::FieldSet> again = ownership::ParseFieldsV1(text);
    Require(again.has_value(), "a field set reads back", text);
    RequireSame(text, ownership::ToFieldsV1(*again), "a field set's text is a fixed point");
  }
}

void CheckApply(const Kind& kind, const Object& sent, const Value& configuration) {
  CheckFieldSets(sent, false);
  Object live = sent;
  RecordUpdate(kind, nullptr, live, {.name = "creator"});
  CheckFieldSets(live, sent.metadata().managed_fields().empty());

  const FieldManager manager{.name = "kubectl", .scheme = &AnyCodec().scheme()};
  absl::StatusOr<Object> applied = ServerSideApply(kind, &live, configuration, manager);
  if (IsConflict(applied.status())) {
    applied = ServerSideApply(kind, &live, configuration, manager, /*force=*/true);
  }
  if (Refused(applied.status(), {Reason::kBadRequest, Reason::kUnknown})) return;
  CheckFieldSets(*applied, sent.metadata().managed_fields().empty());
  // As in Kubernetes, the server rewrites this annotation, so it is not what was applied.
  const Value& annotations = configuration["metadata"]["annotations"];
  if (annotations.Find("kubectl.kubernetes.io/last-applied-configuration") != nullptr) return;
  const Object again = Must(ServerSideApply(kind, &*applied, configuration, manager),
                            "what was applied applies again, without force");
  // Entries of a client's own making can have an item's key pruned while the item stays.
  if (!sent.metadata().managed_fields().empty()) return;
  RequireSameTree(ToValue(*applied), ToValue(again), "applying again changes nothing");
}

void CheckPatches(std::string_view input) {
  const absl::StatusOr<Value> pair = ParseJson(input);
  if (!pair.ok()) return;
  const Value& document = (*pair)["object"];
  const Value& patch = (*pair)["patch"];
  if (patch.is_array()) return CheckJsonPatch(document, patch);
  CheckMergePatch(document, patch);

  const GroupVersionKind gvk =
      GroupVersionKind::From(document["apiVersion"].as_string(), document["kind"].as_string());
  const Kind* known = latest::scheme().Find(gvk);
  const Kind kind = known != nullptr ? *known : Kind{.gvk = {"example.com", "v1", "Note"}};
  if (kind.schema != nullptr) CheckStrategicPatch(document, patch, *kind.schema);
  absl::StatusOr<Object> object = FromValue(document, kind);
  if (Refused(object.status()) || object->mutable_metadata() == nullptr) return;
  CheckApply(kind, *object, patch);
}

Texts PatchSeeds() {
  Texts seeds;
  const auto add = [&](const Value& object, const Value& patch) {
    seeds.push_back(ToJson(Value::Map{{"object", object}, {"patch", patch}}));
  };
  const Value pod = SeedTree(kPatchedPod);
  for (const std::string_view patch : kPodPatches) add(pod, SeedTree(patch));
  const Kind& pods = *latest::scheme().Find({"", "v1", "Pod"});
  const Object owned =
      Must(ServerSideApply(pods, nullptr, pod, {.name = "kubectl"}), "a seed applies");
  add(ToValue(owned), SeedTree(kPodPatches[3]));
  add(SeedTree("{apiVersion: example.com/v1, kind: Note, spec: {a: [1], b: {c: 2}}}"),
      SeedTree("{apiVersion: example.com/v1, kind: Note, spec: {a: {d: null}, b: {c: 3}}}"));
  for (const Kind& kind : VariedKinds()) {
    Value objects[] = {ToValue(SmallObject(kind, 0)), ToValue(SmallObject(kind, 1))};
    for (Value& object : objects) object.Ensure("metadata") = SeedTree("{name: a}");
    add(objects[0], objects[1]);
  }
  return seeds;
}

}  // namespace

Target PatchesTarget() {
  return {"patches", CheckPatches, PatchSeeds,
          [] {
            return Texts{"op",
                         "path",
                         "from",
                         "value",
                         "add",
                         "remove",
                         "replace",
                         "move",
                         "copy",
                         "test",
                         "/-",
                         "/0",
                         "~0",
                         "$patch",
                         "delete",
                         "merge",
                         "$retainKeys",
                         "$setElementOrder/",
                         "$deleteFromPrimitiveList/",
                         "name",
                         "containers",
                         "env",
                         "ports",
                         "containerPort",
                         "protocol",
                         "finalizers",
                         "status",
                         "ownerReferences",
                         "uid",
                         "managedFields",
                         "fieldsV1",
                         "Apply",
                         "Update",
                         "f:",
                         "k:{\"name\":\"c\"}",
                         "v:1",
                         "i:0",
                         "."};
          },
          true};
}

}  // namespace keelson::fuzz
