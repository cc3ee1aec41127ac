// SPDX-License-Identifier: Apache-2.0
//
// What parts.md says that each part refuses, and what it warns of. Its snippets are those of
// examples/parts.
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/api/latest.h"
#include "keelson/meta/errors.h"
#include "keelson/registry/registry.h"
#include "keelson/runtime/diff.h"
#include "keelson/service/environment.h"
#include "keelson/service/subsets.h"
#include "keelson/storage/memory.h"
#include "support/check.h"

namespace keelson::test::parts_page {

using core::v1::ConfigMap;
using core::v1::Pod;

constexpr std::string_view kUnknownKind = "{apiVersion: example.com/v1, kind: Gadget}";
constexpr std::string_view kOldScaler =
    "{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler}";

Pod PodOf(const std::string& yaml) { return Ok(latest::codec().DecodeAs<Pod>(yaml)); }

TEST_CASE("parts.md: Scheme") {
  CHECK(absl::IsInvalidArgument(Scheme::Builder().Add<core::v1::PodSpec>().Build().status()));
  Kind impostor = KindOf<ConfigMap>();
  impostor.gvk = KindOf<Pod>().gvk;
  CHECK(absl::IsInvalidArgument(Scheme::Builder().Add<Pod>().Add(impostor).Build().status()));
  CHECK(IsBadRequest(latest::scheme().Convert(Pod(), {"", "v2", "Pod"}).status()));

  CHECK(Scheme().Find({"", "v1", "Status"}) != nullptr);
  CHECK(Scheme().Find({"", "v1", "List"}) != nullptr);
  CHECK(Scheme().Find(KindOf<Pod>().gvk) == nullptr);
  CHECK(Ok(Scheme::Builder(latest::scheme()).Build()).Find(KindOf<Pod>().gvk) != nullptr);
}

TEST_CASE("parts.md: Codec") {
  const Codec codec(latest::scheme());
  for (const std::string_view bad :
       {std::string_view("{"), std::string_view("{apiVersion: v1}"), kUnknownKind}) {
    CHECK(IsBadRequest(codec.Decode(bad).status()));
  }
  const absl::Status mistyped = codec.DecodeAs<Pod>("spec: {hostPID: 3}").status();
  CHECK(IsBadRequest(mistyped));
  CHECK(MessageOf(mistyped).find("spec.hostPID") != std::string::npos);
  for (const Format format : {Format::kJson, Format::kYaml, Format::kProtobuf}) {
    CHECK(Equal(Ok(codec.Decode(Ok(codec.Encode(Pod(), format)))), Object(Pod())));
  }

  const Codec lenient(latest::scheme(), {.apply_defaults = true, .allow_unknown_kinds = true});
  const Object gadget = Ok(lenient.Decode(kUnknownKind));
  CHECK(gadget.TryAs<Unstructured>() != nullptr);
  CHECK(ReasonOf(lenient.Encode(gadget, Format::kProtobuf).status()) == Reason::kNotAcceptable);
  CHECK(Ok(lenient.DecodeAs<Pod>("spec: {}")).spec().restart_policy() == "Always");
  CHECK(Ok(codec.DecodeAs<Pod>("spec: {}")).spec().restart_policy().empty());
}

TEST_CASE("parts.md: latest") {
  CHECK(latest::kVersion == "v1");
  CHECK(IsBadRequest(latest::codec().Decode(kUnknownKind).status()));
  const Object scaler = Ok(latest::codec().Decode(kOldScaler));
  CHECK(scaler.gvk().version == "v1");
  const std::string json = Ok(latest::codec().Encode(scaler, Format::kJson));
  CHECK(Ok(PeekKind(json, Format::kJson)).version == "v2");
}

TEST_CASE("parts.md: embedded objects") {
  const Codec& codec = latest::codec();
  const auto list =
      Ok(codec.DecodeAs<meta::v1::List>("items: [" + std::string(kUnknownKind) + "]"));
  CHECK(IsBadRequest(codec.Extract(list.items(0)).status()));
  CHECK(Ok(codec.Extract(Ok(codec.Embed(Object())))).empty());
  CHECK(Ok(codec.Extract(Ok(codec.Embed(Ok(codec.Decode(kOldScaler)))))).gvk().version == "v2");
}

TEST_CASE("parts.md: diff") {
  const Pod kibi = PodOf("spec: {overhead: {memory: 1Ki}}");
  const Pod bytes = PodOf("spec: {overhead: {memory: '1024'}}");
  CHECK(Equal(kibi, bytes));
  CHECK(Diff(kibi, bytes).size() == 1);
  CHECK_FALSE(Equal(Object(Pod()), Object(ConfigMap())));
  CHECK(Diff(PodOf("metadata: {finalizers: [b, c]}"), PodOf("metadata: {finalizers: [a, b, c]}"))
            .size() == 3);
}

TEST_CASE("parts.md: RestMapper") {
  const RestMapper& mapper = latest::mapper();
  CHECK(IsNotFound(mapper.Resolve("gadgets").status()));
  const absl::Status ambiguous = mapper.Resolve("events").status();
  CHECK(IsBadRequest(ambiguous));
  CHECK(MessageOf(ambiguous).find("events.k8s.io") != std::string::npos);
  CHECK(Ok(mapper.Resolve("events.")).gvk.group.empty());
  CHECK(Ok(mapper.Resolve("events.events.k8s.io")).gvk.group == "events.k8s.io");
  CHECK(IsNotFound(mapper.ForKind({"apps", "Deployment"}, {"v2"}).status()));
}

TEST_CASE("parts.md: the registry") {
  std::optional<Registry> registry = Ok(Registry::Create({.storage = MakeMemoryStorage()}));
  const auto store = Ok(registry->MakeStore(KindOf<Pod>()));
  const rest::Call call{.ctx = TestContext(), .namespace_ = "nowhere", .name = "a"};
  const Pod empty = PodOf("metadata: {name: a}");
  CHECK(IsNotFound(store->Get(call, {}).status()));
  const auto created = Ok(Ok(store->Create(call, empty, {})).object());
  CHECK_FALSE(created->metadata().uid().empty());
  CHECK(created->metadata().has_creation_timestamp());
  CHECK(IsAlreadyExists(store->Create(call, empty, {}).status()));
  const rest::Call any{.ctx = call.ctx, .namespace_ = "nowhere"};
  CHECK(IsInvalid(store->Create(any, PodOf("metadata: {name: A_B}"), {}).status()));
  const auto blind = [](const Object*) {
    return Object(PodOf("metadata: {name: a, labels: {b: c}}"));
  };
  CHECK_OK(store->Update(call, blind, {}));

  const auto latest_version = Ok(Ok(store->Get(call, {})).object())->metadata().resource_version();
  CHECK(Ok(store->Facts(call)).modified_index == Ok(Versioner::Parse(latest_version)));
  const auto watch = Ok(store->OpenWatch(any, {.resource_version = latest_version}));
  watch->Start([] {});
  CHECK_FALSE(Ok(watch->Read(call.ctx, 10)).ended);
  registry.reset();
  CHECK(Ok(watch->Read(call.ctx, 10)).ended);
}

TEST_CASE("parts.md: the versioner") {
  CHECK(IsBadRequest(Versioner::Parse("-1").status()));
  CHECK(Ok(Versioner::Parse("")) == 0);
  CHECK(Ok(Versioner::Parse("0")) == 0);

  struct ShowsCreation : Versioner {
    void UpdateObject(ObjectMeta& metadata, const StorageFacts& facts) const override {
      Versioner::UpdateObject(metadata, facts);
      metadata.set_self_link(std::to_string(facts.creation_index));
    }
  };
  Registry registry = Ok(Registry::Create(
      {.storage = MakeMemoryStorage(), .versioner = std::make_shared<ShowsCreation>()}));
  const SharedObject created =
      Ok(Ok(registry.MakeStore(KindOf<Pod>()))
             ->Create({.ctx = TestContext(), .namespace_ = "n"}, PodOf("metadata: {name: a}"), {}));
  CHECK(Ok(created.object())->metadata().self_link() == "2");
}

TEST_CASE("parts.md: endpoint subsets") {
  using Backends = std::vector<std::string>;
  CHECK(absl::IsInvalidArgument(SubsetsFromHostPorts(Backends{"db.example.com:80"}).status()));
  CHECK(absl::IsInvalidArgument(SubsetsFromHostPorts(Backends{"192.0.2.1:0"}).status()));
  const EndpointSubsets ready = Ok(SubsetsFromHostPorts(Backends{"192.0.2.1:80"}, "http"));
  CHECK(SubsetsToHostPorts(ready, "http").size() == 1);
  CHECK(SubsetsToHostPorts(ready).empty());
  EndpointSubsets unready = ready;
  unready[0].mutable_not_ready_addresses()->Swap(unready[0].mutable_addresses());
  CHECK(SubsetsToHostPorts(UniteSubsets(ready, unready), "http").empty());
}

TEST_CASE("parts.md: service variables") {
  const auto service = [](const std::string& ip) {
    return std::make_shared<core::v1::Service>(Ok(latest::codec().DecodeAs<core::v1::Service>(
        "{metadata: {name: db, namespace: other}, spec: {clusterIP: " + ip + "}}")));
  };
  CHECK(ServiceVariables({service("None")}).empty());
  CHECK_FALSE(ServiceVariables({service("10.0.0.7")}).empty());
  CHECK(ServicesVisibleTo(PodOf("metadata: {namespace: shop}"), {service("10.0.0.7")}).empty());
  const Environment large = {{"A", std::string(5 << 20, 'a')}};
  CHECK(absl::IsResourceExhausted(ExpandVariables("$(A)$(A)", large).status()));
}

}  // namespace keelson::test::parts_page
