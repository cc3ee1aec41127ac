// SPDX-License-Identifier: Apache-2.0
#include <atomic>
#include <string>

#include "keelson/base/json.h"
#include "registry/fixture.h"

namespace keelson::test {
namespace {

constexpr std::string_view kKeyOfA = "/registry/example.com/crates/ns/a";

Kind UntypedKind(const std::string& version) {
  return {.gvk = {"example.com", version, "Zone"}, .plural = "zones", .namespaced = false};
}

TEST_CASE_METHOD(Crates, "keys and values are kube-apiserver's") {
  Create("a");
  const std::string value = Ok(storage->Get(ctx, kKeyOfA))->value;
  CHECK(DetectFormat(value) == Format::kProtobuf);
  CHECK(
      Ok(Decode(value, Format::kProtobuf, KindOf<Crate>())).metadata().resource_version().empty());

  options.key_prefix = "/mine";
  strategy.storage = {.prefix = "boxes/specs", .json = true};
  Open();
  Create("a");
  const Value json = Ok(ParseJson(Ok(storage->Get(ctx, "/mine/boxes/specs/ns/a"))->value));
  CHECK(json["kind"] == "Crate");
  CHECK(json["metadata"].Find("resourceVersion") == nullptr);
}

TEST_CASE_METHOD(Crates, "what is read from storage is defaulted") {
  Create("a");
  options.scheme = Ok(Scheme::Builder()
                          .AddDefaults<Crate>([](Crate& crate) { crate.set_node("default"); })
                          .Build());
  Open();
  CHECK(Names(Ok(store->List(At(), {.fields = Ok(FieldSelector::Parse("node=default"))}))) == "a");
}

TEST_CASE_METHOD(Crates, "two versions of a custom resource are views of one stored object") {
  const Kind v1 = UntypedKind("v1");
  const Kind v2 = UntypedKind("v2");
  rest::Strategy adapted;
  adapted.storage.to_storage = [&](Object& object) {
    object.As<Unstructured>().set_gvk(v1.gvk);
    return absl::OkStatus();
  };
  adapted.storage.from_storage = [](Object& object) {
    object.As<Unstructured>().mutable_content().Ensure("from") = object.gvk().version;
    return absl::OkStatus();
  };
  Registry zones = Ok(Registry::Create(options));
  Object zone = v2.New();
  zone.mutable_metadata()->set_name("a");
  const auto json = [](const SharedObject& one) {
    return Ok(ParseJson(Ok(one.Encode(Format::kJson))));
  };

  const Value reply = json(Ok(Ok(zones.MakeStore(v2, adapted))->Create(At(), zone, {})));
  CHECK(reply["apiVersion"] == "example.com/v2");
  CHECK(reply["from"] == "v1");
  CHECK(json(Ok(Ok(zones.MakeStore(v2, adapted))->Get(At("a"), {}))) == reply);
  CHECK(json(Ok(Ok(zones.MakeStore(v1))->Get(At("a"), {})))["apiVersion"] == "example.com/v1");
  const RecordPtr record = Ok(storage->Get(ctx, "/registry/example.com/zones/a"));
  CHECK(Ok(ParseJson(record->value))["apiVersion"] == "example.com/v1");
}

TEST_CASE_METHOD(Crates, "an undecodable value is named, and fails only the calls that need it") {
  Create("b");
  Ok(storage->Put(ctx, kKeyOfA, "junk", {}));
  const auto names_key = test::Contains(std::string(kKeyOfA));
  CHECK_THAT(MessageOf(TryGet("a")), names_key);
  CHECK_THAT(MessageOf(store->List(At(), {})), names_key);
  CHECK(Verdict(TryPatch("a", Sized(1))) == "500 InternalError");
  CHECK_OK(TryPatch("b", Sized(1)));
  CHECK_OK(store->List(At("", "other"), {}));
  CHECK(Observer(*store, At("b"), {.resource_version = "1"}).Drain() == "ADDED b, MODIFIED b");
}

TEST_CASE_METHOD(Crates, "a store is made without storage, and works once that is reachable") {
  int calls = 0;
  storage->before = [&](std::string_view) {
    return ++calls <= 2 ? absl::UnavailableError("down") : absl::OkStatus();
  };
  Open();
  CHECK(calls == 0);
  CHECK(Verdict(TryGet("a")) == "503 ServiceUnavailable");
  CHECK(Verdict(TryCreate(Named("a"))) == "503 ServiceUnavailable");
  CHECK_OK(TryCreate(Named("a")));
}

TEST_CASE_METHOD(Crates,
                 "a read at version 0 sees what the storage has told of, and asks no more") {
  const rest::GetOptions cached{.resource_version = "0"};
  CHECK(Verdict(store->Get(At("a"), cached)) == Verdict(TryGet("a")));
  REQUIRE_OK(Twin()->Create(At(), Named("a"), {}));
  CHECK(Verdict(store->Get(At("a"), cached)) == "200");

  storage->silent = true;
  Open();
  Get("a");
  CHECK(Names(Ok(store->List(At(), {.resource_version = "0"}))) == "a");
  REQUIRE_OK(Twin()->Create(At(), Named("b"), {}));
  CHECK(Names(Ok(store->List(At(), {.resource_version = "0"}))) == "a");
  CHECK(Names(Ok(store->List(At(), {}))) == "a b");
}

TEST_CASE_METHOD(Crates, "a reply, a get, a list and an event share one encoding") {
  std::atomic<int> presented = 0;
  strategy.storage.from_storage = [&](Object&) {
    ++presented;
    return absl::OkStatus();
  };
  Open();
  const auto bytes = [](const SharedObject& one) -> const void* {
    return Ok(one.Encode(Format::kJson)).data();
  };
  Observer observer(*store, At(), {.resource_version = Version()});
  const void* reply = bytes(Ok(TryCreate(Named("a", OnNode("n1")))));
  Ok(store->Facts(At("a")));  // Waits until the cache has the write.
  const int by_the_write = presented;
  CHECK(bytes(Ok(TryGet("a"))) == reply);
  const rest::ListOptions on_node = {.fields = Ok(FieldSelector::Parse("node=n1"))};
  CHECK(bytes(Ok(store->List(At(), on_node)).items.at(0)) == reply);
  CHECK(bytes(Ok(observer.watch->Read(ctx, 9)).events.at(0).object) == reply);
  CHECK(presented == by_the_write);
}

TEST_CASE_METHOD(Crates, "the storage's facts reach library users and the versioner") {
  struct ShowsCreation : Versioner {
    void UpdateObject(ObjectMeta& metadata, const StorageFacts& facts) const override {
      Versioner::UpdateObject(metadata, facts);
      metadata.set_self_link(std::to_string(facts.creation_index));
    }
  };
  options.versioner = std::make_shared<ShowsCreation>();
  strategy.storage.ttl = absl::Hours(1);
  Open();
  const std::string created = Create("a").metadata().resource_version();
  CHECK(Patch("a", Sized(1)).metadata().self_link() == created);
  const StorageFacts facts = Ok(store->Facts(At("a")));
  CHECK(std::to_string(facts.creation_index) == created);
  CHECK(std::to_string(facts.modified_index) == Version());
  CHECK(facts.expiry == clock->Now() + absl::Hours(1));
  CHECK_FALSE(Get("a").metadata().has_deletion_timestamp());
}

TEST_CASE("a registry refuses what it cannot store") {
  CHECK(absl::IsInvalidArgument(Registry::Create({}).status()));
  Registry registry = Ok(Registry::Create({.storage = MakeMemoryStorage()}));
  CHECK(absl::IsInvalidArgument(registry.MakeStore(KindOf<meta::v1::Status>()).status()));
  CHECK(absl::IsInvalidArgument(registry.MakeStore(KindOf<Crate>(), {.fields = {{"x"}}}).status()));
}

}  // namespace
}  // namespace keelson::test
