// SPDX-License-Identifier: Apache-2.0
//
// Widgets, as a custom resource.
#pragma once

#include <memory>
#include <string>

#include "support/cluster.h"

namespace keelson::test {

inline constexpr const char* kCrdsPath = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
inline constexpr const char* kWidgetCrdPath =
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.example.com";
inline constexpr const char* kWidgetsPath = "/apis/example.com/v1/namespaces/default/widgets";
inline constexpr const char* kWidgetPath = "/apis/example.com/v1/namespaces/default/widgets/a";
inline constexpr const char* kAnyFields =
    "{type: object, x-kubernetes-preserve-unknown-fields: true}";

// `spec` is the schema of a widget's spec, and `version` has more fields for the one version.
inline Value WidgetCrd(const std::string& spec = kAnyFields, const std::string& version = "{}") {
  Value crd = Yaml(R"({metadata: {name: widgets.example.com}, spec: {group: example.com,
      scope: Namespaced, names: {plural: widgets, kind: Widget}}})");
  Value first = Yaml(
      "{name: v1, served: true, storage: true, schema: {openAPIV3Schema: "
      "{type: object, properties: {spec: " +
      spec + ", status: " + kAnyFields + "}}}}");
  const Value more = Yaml(version);
  for (const auto& [key, value] : more.as_map()) first.Ensure(key) = value;
  crd.Ensure("spec").Ensure("versions").mutable_array().push_back(std::move(first));
  return crd;
}

inline std::string WidgetYaml(const std::string& spec, const std::string& metadata = "{name: a}") {
  return "{apiVersion: example.com/v1, kind: Widget, metadata: " + metadata + ", spec: " + spec +
         "}";
}

class TextWatch {
 public:
  TextWatch(Cluster& cluster, const std::string& path)
      : reply_(Ok(cluster.server().Connect()->Send(ctx_, {.target = path + "?watch=true"}))) {}

  // Reads on until `text` comes. False if the watch ends first.
  bool Sees(const std::string& text) {
    while (seen_.find(text) == std::string::npos) {
      if (!Ok(reply_->Read(ctx_, seen_))) return false;
    }
    seen_.erase(0, seen_.find(text) + text.size());
    return true;
  }

 private:
  const Context ctx_ = TestContext();
  const std::unique_ptr<http::Reply> reply_;
  std::string seen_;
};

// Creates the definition, and waits until it has a condition with that reason.
inline void Define(Cluster& cluster, const Value& crd,
                   const char* reason = "InitialNamesAccepted") {
  TextWatch watch(cluster, kCrdsPath);
  const Answer created = cluster.Send("POST", kCrdsPath, crd);
  INFO(created.body);
  REQUIRE(created.code == 201);
  REQUIRE(watch.Sees(created["metadata"]["uid"].as_string()));
  REQUIRE(watch.Sees(reason));
}

inline void Redefine(const Cluster& cluster, const Value& crd) {
  Value current = cluster.Get(kWidgetCrdPath).body;
  current.Ensure("spec") = crd["spec"];
  REQUIRE(cluster.Put(kWidgetCrdPath, current).code == 200);
}

}  // namespace keelson::test
