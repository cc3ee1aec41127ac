// SPDX-License-Identifier: Apache-2.0
//
// Widgets whose one number is `size` in v1, `count` in v2 and `amount` in v3.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "crd/widgets.h"
#include "keelson/storage/memory.h"
#include "keelson/webhook/resolver.h"

namespace keelson::test {

inline std::string NumberIn(const std::string& api_version) {
  return api_version.ends_with("v1") ? "size" : api_version.ends_with("v2") ? "count" : "amount";
}

inline std::string Widgets(const std::string& version, const std::string& rest = "") {
  return "/apis/example.com/" + version + "/namespaces/default/widgets" + rest;
}

// Renames the number, and keeps the reviews that it is sent.
class RenamingWebhook final : public http::Handler {
 public:
  using Edit = std::function<void(const Context& ctx, Value& reply)>;

  http::Response Handle(const Context& ctx, http::Request request) override {
    const Value review = ParseJson(request.body).value();
    std::unique_lock lock(mutex_);
    reviews_.push_back(review);
    const Edit edit = edit_;
    lock.unlock();

    const std::string& to = review["request"]["desiredAPIVersion"].as_string();
    Value::Array objects = review["request"]["objects"].as_array();
    for (Value& object : objects) {
      const std::string name = NumberIn(object["apiVersion"].as_string());
      object.Ensure("apiVersion") = to;
      const Value number = object["spec"][name];
      if (number.is_null()) continue;
      object.Ensure("spec").mutable_map().Erase(name);
      object.Ensure("spec").Ensure(NumberIn(to)) = number;
    }
    Value reply = Value::Map{{"apiVersion", review["apiVersion"]},
                             {"kind", "ConversionReview"},
                             {"response", Value::Map{{"uid", review["request"]["uid"]},
                                                     {"result", Value::Map{{"status", "Success"}}},
                                                     {"convertedObjects", std::move(objects)}}}};
    if (edit) edit(ctx, reply);
    return {.body = ToJson(reply)};
  }

  // Runs on each reply before it is sent.
  void Then(Edit edit) {
    const std::lock_guard lock(mutex_);
    edit_ = std::move(edit);
  }
  void StartFailing() {
    Then([](const Context&, Value& reply) {
      reply.Ensure("response").Ensure("result") =
          Value::Map{{"status", "Failed"}, {"message", "not today"}};
    });
  }
  // Those since the last call.
  std::vector<Value> TakeReviews() {
    const std::lock_guard lock(mutex_);
    return std::exchange(reviews_, {});
  }

 private:
  std::mutex mutex_;
  std::vector<Value> reviews_;
  Edit edit_;
};

inline Value& FirstConverted(Value& reply) {
  return reply.Ensure("response").Ensure("convertedObjects").mutable_array().at(0);
}

// In v2 the number is at most 10, and `color` has a default.
inline Value VersionedCrd(const std::string& stored = "v1", const std::string& reviews = "[v1]") {
  Value crd = WidgetCrd();
  Value::Array& versions = crd.Ensure("spec").Ensure("versions").mutable_array();
  versions.clear();
  for (const std::string name : {"v1", "v2", "v3"}) {
    const std::string number = NumberIn(name);
    const std::string spec =
        "{type: object, properties: {note: {type: string}, " + number +
        (name == "v2" ? ": {type: integer, maximum: 10}, color: {type: string, default: red}}}"
                      : ": {type: integer}}}");
    const std::string path = ".spec." + number;
    const Value one = WidgetCrd(
        spec, "{name: " + name + ", storage: " + (name == stored ? "true" : "false") +
                  ", selectableFields: [{jsonPath: " + path + "}], additionalPrinterColumns: " +
                  "[{name: Number, type: integer, jsonPath: " + path +
                  "}], subresources: " + "{status: {}, scale: {specReplicasPath: " + path +
                  ", statusReplicasPath: .status.replicas}}}");
    versions.push_back(one["spec"]["versions"].as_array()[0]);
  }
  crd.Ensure("spec").Ensure("conversion") =
      Yaml("{strategy: Webhook, webhook: {conversionReviewVersions: " + reviews +
           ", clientConfig: {service: {namespace: default, name: converter}}}}");
  return crd;
}

// A control plane that serves them.
class VersionedWidgets {
 public:
  explicit VersionedWidgets(const Value& crd = VersionedCrd()) {
    services->Map({"default", "converter"}, hook);
    Define(cluster, crd);
  }

  Answer Post(const std::string& version, const std::string& name, int number,
              const std::string& metadata = "") const {
    return cluster.Post(Widgets(version), Manifest(version, name, number, metadata));
  }
  void Add(const std::string& version, const std::string& name, int number,
           const std::string& metadata = "") const {
    REQUIRE(Post(version, name, number, metadata).code == 201);
  }
  Answer Apply(const std::string& version, const std::string& manager,
               const std::string& spec) const {
    Value manifest = Yaml(Manifest(version, "a", 0, ""));
    manifest.Ensure("spec") = Yaml(spec);
    return cluster.Send("PATCH", Widgets(version, "/a?fieldManager=" + manager), manifest,
                        "application/apply-patch+yaml");
  }
  Value Stored(const std::string& name) const {
    const std::string key = "/registry/example.com/widgets/default/" + name;
    return Ok(ParseJson(Ok(storage->Get(TestContext(), key))->value));
  }

  const std::shared_ptr<RenamingWebhook> hook = std::make_shared<RenamingWebhook>();
  const std::shared_ptr<webhook::LocalServices> services =
      std::make_shared<webhook::LocalServices>();
  const std::shared_ptr<Storage> storage = MakeMemoryStorage({});
  Cluster cluster{{.server = {.storage = storage}, .builtin = {.service_resolver = services}}};

 private:
  static std::string Manifest(const std::string& version, const std::string& name, int number,
                              const std::string& metadata) {
    return "{apiVersion: example.com/" + version + ", kind: Widget, spec: {" + NumberIn(version) +
           ": " + std::to_string(number) + "}, metadata: {name: " + name + ", " + metadata + "}}";
  }
};

}  // namespace keelson::test
