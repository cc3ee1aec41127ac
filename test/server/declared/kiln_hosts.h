// SPDX-License-Identifier: Apache-2.0
//
// The ways to serve a Kiln, and the means to compare them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "keelson/controller/crd.h"
#include "keelson/meta/errors.h"
#include "keelson/runtime/diff.h"
#include "keelson/storage/memory.h"
#include "server/declared/kiln.pb.h"
#include "support/rest_client.h"
#include "support/test_cluster.h"

namespace keelson::test {

using kilns::v1::Kiln;

inline const std::string kKilns = "/apis/declared.example.com/v1/namespaces/default/kilns";
inline const std::string kKilnCrd =
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/kilns.declared.example.com";

inline Value KilnOf(const std::string& name, Value spec) {
  return Value::Map{{"apiVersion", "declared.example.com/v1"},
                    {"kind", "Kiln"},
                    {"metadata", Value::Map{{"name", name}}},
                    {"spec", std::move(spec)}};
}

// With no conversion webhook, which these tests can do without.
inline Unstructured KilnCrd(CrdOptions options = {}) {
  options.conversion = {.service_namespace = "none", .service_name = "none"};
  Unstructured crd = Ok(MakeCrd<Kiln>(options));
  crd.mutable_content().Ensure("spec").mutable_map().Erase("conversion");
  return crd;
}

// It starts with no schema, so that it can be given objects that the declared one refuses.
class KilnHost {
 public:
  // As a Resource<Kiln>.
  KilnHost() : storage_(MakeMemoryStorage()) {
    Start(ResourceDefinition::Custom({.gvk = KindOf<Kiln>().gvk, .plural = "kilns"}, false));
  }
  // By its CRD.
  explicit KilnHost(const TestCluster& cluster) : transport_(cluster.transport()) {
    Unstructured crd = KilnCrd();
    crd.mutable_content().Ensure("spec").Ensure("versions") = Yaml(R"(
      [{name: v1, served: true, storage: true,
        schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}])");
    REQUIRE_OK(InstallCrd(TestContext(), client(), crd));
  }
  KilnHost(const KilnHost&) = delete;
  KilnHost& operator=(const KilnHost&) = delete;
  ~KilnHost() {
    if (storage_ != nullptr) return;
    const Context ctx = TestContext();
    api().Delete(kKilnCrd);
    while (api().Get(kKilnCrd).code == 200 && ctx.Sleep(absl::Milliseconds(50)).ok()) continue;
  }

  void Declare() {
    if (storage_ != nullptr) return Start(Resource<Kiln>());
    const Context ctx = TestContext();
    REQUIRE_OK(InstallCrd(ctx, client(), KilnCrd()));
    while (api().Send("POST", kKilns + "?dryRun=All", KilnOf("probe", Value::Map())).code != 422) {
      REQUIRE_OK(ctx.Sleep(absl::Milliseconds(20)));
    }
  }

  RestClient api() const { return RestClient(transport_); }
  Client client() const { return Client(transport_); }

 private:
  void Start(ResourceDefinition kilns) {
    server_.reset();
    server_.emplace(Ok(Server::Create({.storage = storage_, .resources = {std::move(kilns)}})));
    REQUIRE_OK(server_->WaitUntilReady(TestContext()));
    transport_ = server_->Connect();
  }

  std::shared_ptr<Storage> storage_;
  std::optional<Server> server_;
  std::shared_ptr<http::Transport> transport_;
};

// Less what differs from one server to the next, and a conversion's annotation. Of the owners, it
// keeps just their fields.
inline Value WithoutStamps(Value object) {
  Value* metadata = object.Find("metadata");
  if (metadata == nullptr) return object;
  for (const char* key : {"uid", "resourceVersion", "creationTimestamp", "annotations"}) {
    metadata->mutable_map().Erase(key);
  }
  Value owners;
  for (const Value& entry : (*metadata)["managedFields"].as_array()) {
    owners.Ensure(entry["manager"].as_string() + "/" + entry["apiVersion"].as_string() + "/" +
                  entry["subresource"].as_string()) = entry["fieldsV1"];
  }
  metadata->Ensure("managedFields") = std::move(owners);
  return object;
}

inline Value VerdictOf(Answer answer, bool with_owners) {
  if (Value* metadata = answer.body.Find("metadata"); metadata != nullptr && !with_owners) {
    metadata->mutable_map().Erase("managedFields");
  }
  const std::vector<std::string> causes = answer.Causes();
  return Value::Map{{"code", answer.code},
                    {"causes", Value::Array(causes.begin(), causes.end())},
                    {"object", answer.code < 300 ? WithoutStamps(answer.body) : Value()}};
}

// Sends each request to every host, the first two of which are keelson, and counts the verdicts of
// each sort.
class KilnJury {
 public:
  struct Tally {
    int accepted = 0;
    int refused = 0;
  };

  explicit KilnJury(std::vector<KilnHost*> hosts) : hosts_(std::move(hosts)) {}

  // Returns the first host's answer.
  Answer Ask(const std::string& sort, const Value& sent,
             absl::FunctionRef<Answer(const KilnHost&)> ask) {
    Answer first = ask(*hosts_.front());
    ++(first.code < 300 ? tallies_[sort].accepted : tallies_[sort].refused);
    for (std::size_t i = 1; i < hosts_.size(); ++i) {
      const Answer other = ask(*hosts_[i]);
      // A real cluster forgets an object's owners at a write that has a value of the wrong type.
      const bool with_owners = i == 1;
      const std::string differences =
          ToString(Diff(VerdictOf(first, with_owners), VerdictOf(other, with_owners)));
      if (differences.empty()) continue;
      FAIL_CHECK(sort << ", host " << i << ": " << sent << "\n"
                      << differences << first["message"] << "\n"
                      << other["message"]);
    }
    return first;
  }

  // A PUT gets the resourceVersion that each host has.
  Answer Send(const std::string& sort, const std::string& method, const std::string& path,
              const Value& body, const std::string& type = "application/json") {
    const std::string manager = type.find("apply") != type.npos ? "applier&force=true" : "writer";
    return Ask(sort, body, [&](const KilnHost& host) {
      Value own = body;
      if (method == "PUT") {
        own.Ensure("metadata").Ensure("resourceVersion") =
            host.api().Get(path)["metadata"]["resourceVersion"];
      }
      return host.api().Send(method, method == "GET" ? path : path + "?fieldManager=" + manager,
                             own, type);
    });
  }

  const std::vector<KilnHost*>& hosts() const { return hosts_; }
  const std::map<std::string, Tally>& tallies() const { return tallies_; }

 private:
  std::vector<KilnHost*> hosts_;
  std::map<std::string, Tally> tallies_;
};

}  // namespace keelson::test
