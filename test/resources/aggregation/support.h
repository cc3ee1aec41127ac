// SPDX-License-Identifier: Apache-2.0
//
// A control plane with an APIService for example.com/v1, which leads to the Service default/ext.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/escaping.h"
#include "keelson/apiserver/aggregation.h"
#include "support/cluster.h"

namespace keelson::test {

inline constexpr const char* kApiServices = "/apis/apiregistration.k8s.io/v1/apiservices";
inline constexpr const char* kExampleService =
    "/apis/apiregistration.k8s.io/v1/apiservices/v1.example.com";
inline constexpr const char* kExampleVersion = "/apis/example.com/v1";
inline constexpr const char* kThings = "/apis/example.com/v1/namespaces/default/things";
inline constexpr const char* kThingList = R"({"kind": "APIResourceList", "resources": [
    {"name": "things", "kind": "Thing", "namespaced": true, "verbs": ["get"]}]})";

inline std::string ApiServiceYaml(const std::string& more = "", const std::string& version = "v1",
                                  const std::string& group = "example.com", int priority = 100) {
  return "{metadata: {name: " + version + "." + group + "}, spec: {group: " + group +
         ", version: " + version + ", groupPriorityMinimum: " + std::to_string(priority) +
         ", versionPriority: " + std::to_string(priority % 1000) + ", " + more + "}}";
}

inline std::string AtExt(const std::string& authority = "") {
  return "service: {namespace: default, name: ext}, " +
         (authority.empty() ? "insecureSkipTLSVerify: true"
                            : "caBundle: '" + absl::Base64Escape(authority) + "'");
}

// For what no watch shows, such as discovery.
inline void AwaitTrue(const std::function<bool()>& holds) {
  const Context ctx = TestContext();
  absl::Status waited;
  while (waited.ok() && !holds()) waited = ctx.Sleep(absl::Milliseconds(2));
  REQUIRE_OK(waited);
}

// Returns the condition Available, once it has that reason.
inline Value AwaitReason(const RestClient& api, const std::string& reason,
                         const std::string& path = kExampleService) {
  INFO(reason);
  Value found;
  AwaitTrue([&] {
    const Answer service = api.Get(path);
    for (const Value& condition : service["status"]["conditions"].as_array()) {
      if (condition["type"] == "Available") found = condition;
    }
    return found["reason"].as_string() == reason;
  });
  return found;
}

// The versions of example.com in aggregated discovery.
inline Value DiscoveredVersions(const RestClient& api) {
  const Answer all = api.Send(
      {.target = "/apis",
       .headers = {
           {"Accept", "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"}}});
  for (const Value& group : all["items"].as_array()) {
    if (group["metadata"]["name"] == "example.com") return group["versions"];
  }
  return nullptr;
}

using ExtensionFunction = std::function<http::Response(const Context&, const http::Request&)>;

// Answers discovery itself, and leaves the rest to `answer`.
inline std::shared_ptr<http::Handler> ScriptedExtension(ExtensionFunction answer) {
  struct Scripted final : http::Handler {
    http::Response Handle(const Context& ctx, http::Request request) override {
      if (request.target == kExampleVersion) return {.body = kThingList};
      return rest(ctx, request);
    }
    ExtensionFunction rest;
  };
  auto handler = std::make_shared<Scripted>();
  handler->rest = std::move(answer);
  return handler;
}

// It dials nothing but what is mapped in `services`.
struct FrontCluster {
  explicit FrontCluster(ControlPlaneOptions options = {})
      : api([&] {
          options.builtin.service_resolver = services;
          return std::move(options);
        }()) {}

  template <typename HandlerOrPort>
  void Aggregate(HandlerOrPort backend, const std::string& authority = "") const {
    services->Map({"default", "ext"}, std::move(backend));
    api.Create(kApiServices, ApiServiceYaml(AtExt(authority)));
    AwaitReason(api, "Passed");
  }

  const std::shared_ptr<webhook::LocalServices> services =
      std::make_shared<webhook::LocalServices>();
  Cluster api;
};

}  // namespace keelson::test
