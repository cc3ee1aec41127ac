// SPDX-License-Identifier: Apache-2.0
#include "fuzz/samples.h"

#include <set>
#include <string>

#include "keelson/base/yaml.h"
#include "keelson/legacy/scheme.h"
#include "keelson/runtime/random_object.h"

namespace keelson::fuzz {
namespace {

constexpr std::string_view kWrittenObjects[] = {
    R"({apiVersion: v1, kind: Pod, metadata: {name: a, creationTimestamp: "2024-05-06T07:08:09Z"},
        spec: {containers: [{name: c, resources: {limits: {cpu: 0.5, memory: 1.5Gi}},
                             livenessProbe: {httpGet: {port: 80}}}]}})",
    R"({apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Secret, data: {a: YQ==}},
                                            {apiVersion: v1, kind: List, items: [null]}]})",
    R"({apiVersion: v1, kind: ConfigMapList, items: [{metadata: {name: a}, data: {b: "c\n d"}}]})",
    R"({apiVersion: example.com/v1, kind: Note, metadata: {name: a, labels: {b: c}},
        spec: [1, 2.5, -1e30, true, null, {"": "é"}]})",
};

void AddFieldNames(const Schema* schema, std::set<const Schema*>& seen,
                   std::set<std::string>& names) {
  if (schema == nullptr || !seen.insert(schema).second) return;
  for (const auto& [name, property] : schema->properties) {
    names.insert(name);
    AddFieldNames(property.schema, seen, names);
  }
  AddFieldNames(schema->items, seen, names);
  AddFieldNames(schema->additional, seen, names);
}

}  // namespace

const Codec& AnyCodec() {
  static const Codec codec(LegacyScheme(), {.allow_unknown_kinds = true});
  return codec;
}

std::vector<Kind> VariedKinds() {
  const GroupVersionKind names[] = {
      {"", "v1", "Pod"},
      {"", "v1", "Service"},
      {"", "v1", "Secret"},
      {"", "v1", "Node"},
      {"", "v1", "Event"},
      {"", "v1", "Status"},
      {"", "v1", "LimitRangeList"},
      {"apps", "v1", "Deployment"},
      {"apps", "v1", "ControllerRevision"},
      {"apiextensions.k8s.io", "v1", "CustomResourceDefinition"},
      {"autoscaling", "v2", "HorizontalPodAutoscaler"},
      {"certificates.k8s.io", "v1", "CertificateSigningRequest"},
      {"rbac.authorization.k8s.io", "v1", "ClusterRole"},
  };
  std::vector<Kind> kinds;
  for (const GroupVersionKind& name : names) {
    const Kind* kind = LegacyScheme().Find(name);
    Require(kind != nullptr, "a seed's kind exists", name.ToString());
    kinds.push_back(*kind);
  }
  return kinds;
}

Object SmallObject(const Kind& kind, std::uint64_t seed) {
  constexpr std::size_t kMaxJsonBytes = 1500;
  for (double density = 0.8;; density *= 0.7) {
    Object object = RandomObject(kind, seed, {.density = density});
    if (Must(Encode(object, Format::kJson), "a seed encodes").size() < kMaxJsonBytes) return object;
  }
}

Texts EncodedObjects(Format format) {
  std::vector<Object> objects;
  for (const Kind& kind : VariedKinds()) {
    for (std::uint64_t seed = 0; seed < 4; ++seed) objects.push_back(SmallObject(kind, seed));
  }
  for (const std::string_view text : kWrittenObjects) {
    objects.push_back(Must(AnyCodec().Decode(text), "a seed decodes"));
  }
  Texts encoded;
  for (const Object& object : objects) {
    if (format == Format::kProtobuf && object.message() == nullptr) continue;
    encoded.push_back(Must(Encode(object, format), "a seed encodes"));
  }
  return encoded;
}

Texts WordsOf(const std::vector<Kind>& kinds, Texts more) {
  std::set<std::string> words = {"null",
                                 "true",
                                 "1.5Gi",
                                 "100m",
                                 "1e3",
                                 "25%",
                                 "1h2m",
                                 "YQ==",
                                 "2024-05-06T07:08:09Z",
                                 "0001-01-01T00:00:00Z",
                                 "9999-12-31T23:59:59.999999-23:59"};
  std::set<const Schema*> seen;
  for (const Kind& kind : kinds) {
    words.insert({kind.gvk.kind, kind.gvk.api_version()});
    AddFieldNames(kind.schema.get(), seen, words);
  }
  more.insert(more.end(), words.begin(), words.end());
  return more;
}

Value SeedTree(std::string_view yaml) { return Must(ParseYaml(yaml), "a seed parses"); }

}  // namespace keelson::fuzz
