// SPDX-License-Identifier: Apache-2.0
#include <stdexcept>
#include <string>
#include <vector>

#include "keelson/meta/time.h"
#include "registry/fixture.h"

namespace keelson::test {
namespace {

using Catch::Matchers::Matches;
using rest::WriteOutcome;
using test::Contains;

Edit Generated(const std::string& prefix) {
  return [=](Crate& crate) { crate.mutable_metadata()->set_generate_name(prefix); };
}

TEST_CASE_METHOD(Crates, "a create sets the metadata that the server owns") {
  const ObjectMeta created =
      Create("a", [](Crate& crate) {
        crate.mutable_metadata()->set_uid("mine");
        crate.mutable_metadata()->mutable_deletion_timestamp()->set_seconds(1);
      }).metadata();
  CHECK(created.namespace_() == "ns");
  CHECK(created.uid().size() == 36);
  CHECK(created.resource_version() == Version());
  CHECK(ToTime(created.creation_timestamp()) == clock->Now());
  CHECK_FALSE(created.has_deletion_timestamp());
  CHECK(ToJson(CrateOf(Ok(Twin()->Get(At("a"), {}))).metadata()) == ToJson(created));
}

TEST_CASE_METHOD(Crates, "a refused create stores nothing") {
  options.max_object_bytes = 1000;
  Open();
  Create("taken");
  const std::string before = Version();
  const std::vector<std::pair<Crate, std::string>> cases = {
      {Named("taken"), "409 AlreadyExists"},
      {Named(""), "422 Invalid metadata.name"},
      {Named("a/b"), "422 Invalid metadata.name"},
      {Named("a", Labelled("k", "-")), "422 Invalid metadata.labels"},
      {Named("a", OnNode(std::string(1000, 'n'))), "413 RequestEntityTooLarge"},
      {Named("a", [](Crate& c) { c.mutable_metadata()->set_namespace_("b"); }), "400 BadRequest"},
  };
  for (const auto& [crate, verdict] : cases) {
    CHECK(Verdict(TryCreate(crate)) == verdict);
    CHECK(Verdict(TryCreate(crate, {.dry_run = true})) == verdict);
  }
  CHECK(Verdict(TryCreate(Named(
            "a", [](Crate& c) { c.mutable_metadata()->set_resource_version("5"); }))) == "500");
  CHECK(Verdict(store->Create(At(), meta::v1::Status(), {})) == "400 BadRequest");
  CHECK(Verdict(store->Create(At("", "x/y"), Named("a"), {})) == "422 Invalid metadata.namespace");
  const auto forbid = [](const Object*, const Object*) {
    return absl::PermissionDeniedError("no");
  };
  CHECK(Verdict(TryCreate(Named("a"), {.check = forbid})) == "403 Forbidden");
  CHECK(Version() == before);
}

TEST_CASE_METHOD(Crates, "no name rule lets a name reach another key") {
  strategy.name_rule = [](std::string_view) { return NameProblems(); };
  Open();
  CHECK_OK(TryCreate(Named("Any:Thing")));
  CHECK(Verdict(TryCreate(Named("a/b"))) == "422 Invalid metadata.name");
  CHECK(Verdict(TryGet("..")) == "400 BadRequest");
  CHECK(Verdict(store->Get(At("a", ""), {})) == "400 BadRequest");
}

TEST_CASE_METHOD(Crates, "generateName cuts its prefix and tries eight names") {
  CHECK_THAT(Create("", Generated(std::string(70, 'p'))).metadata().name(),
             Matches("p{58}[bcdfghjklmnpqrstvwxz2456789]{5}"));
  CHECK(Create("fixed", Generated("g-")).metadata().name() == "fixed");

  int collisions = 7;
  storage->before = [&](std::string_view) {
    return collisions-- > 0 ? absl::AlreadyExistsError("taken") : absl::OkStatus();
  };
  CHECK_OK(TryCreate(Named("", Generated("g-"))));
  collisions = 8;
  const absl::Status refused = TryCreate(Named("", Generated("g-"))).status();
  CHECK(Verdict(refused) == "409 AlreadyExists");
  CHECK(ToApiStatus(refused).details().retry_after_seconds() == 1);
}

TEST_CASE_METHOD(Crates, "a dry run answers, and leaves storage alone") {
  const std::string version = Create("a").metadata().resource_version();
  CHECK(
      CrateOf(Ok(TryCreate(Named("b"), {.dry_run = true}))).metadata().resource_version().empty());
  const Crate updated = CrateOf(Ok(Put(Named("a", Sized(2)), {.dry_run = true})).object);
  CHECK(updated.size() == 2);
  CHECK(updated.metadata().resource_version() == version);
  CHECK(Ok(store->Delete(At("a"), {.dry_run = true})).removed);
  CHECK(Version() == version);
}

TEST_CASE_METHOD(Crates, "an update from a stale read or of another object is refused") {
  Crate stale = Create("a");
  Patch("a", Sized(1));
  stale.set_size(2);
  CHECK(Verdict(Put(stale)) == "409 Conflict");
  const Edit other_uid = [](Crate& crate) { crate.mutable_metadata()->set_uid("other"); };
  CHECK(Verdict(Put(Named("a", other_uid))) == "409 Conflict");
  CHECK(Verdict(TryPatch("a", other_uid)) == "422 Invalid metadata.uid");
  CHECK(Verdict(TryPatch("a", [](Crate& c) { c.mutable_metadata()->set_name("b"); })) ==
        "400 BadRequest");
  CHECK(Verdict(TryPatch("a", [](Crate& c) {
          c.mutable_metadata()->mutable_deletion_timestamp()->set_seconds(1);
        })) == "422 Invalid metadata.deletionTimestamp");
  CHECK(Get("a").size() == 1);
}

TEST_CASE_METHOD(Crates, "an update with no version keeps the identity, where it is allowed") {
  const ObjectMeta created = Create("a").metadata();
  clock->Advance(absl::Hours(1));
  const ObjectMeta updated = CrateOf(Ok(Put(Named("a", Sized(1)))).object).metadata();
  CHECK(updated.uid() == created.uid());
  CHECK(updated.creation_timestamp().seconds() == created.creation_timestamp().seconds());

  strategy.write.unconditional_update = false;
  Open();
  CHECK(Verdict(Put(Named("a"))) == "422 Invalid metadata.resourceVersion");
}

TEST_CASE_METHOD(Crates, "an update that changes nothing keeps its version") {
  const std::string version = Create("a", Sized(1)).metadata().resource_version();
  CHECK(CrateOf(Ok(Put(Named("a", Sized(1)))).object).metadata().resource_version() == version);
  CHECK(Patch("a", OnNode("")).metadata().resource_version() == version);
  CHECK(Version() == version);
}

TEST_CASE_METHOD(Crates, "an update creates only where the strategy or the caller says so") {
  CHECK(Verdict(Put(Named("a"))) == "404 NotFound");
  CHECK(Ok(Put(Named("a"), {.force_create = true})).created);
  strategy.write.create_on_update = true;
  Open();
  CHECK(Ok(Put(Named("b"))).created);
  CHECK_FALSE(Ok(Put(Named("b"))).created);
  CHECK(Verdict(Put(Named("c", [](Crate& c) { c.mutable_metadata()->set_uid("x"); }))) ==
        "409 Conflict");
}

TEST_CASE_METHOD(Crates, "an update sees another server's write before the news of it arrives") {
  storage->silent = true;
  const auto other = Twin();
  Create("a", Sized(1));
  const auto elsewhere = [&](int size) {
    return CrateOf(Ok(other->Update(At("a"), Editing(Sized(size)), {})).object);
  };
  elsewhere(5);
  CHECK(Patch("a", [](Crate& crate) { crate.set_size(crate.size() + 1); }).size() == 6);
  elsewhere(7);
  Patch("a", Sized(6));
  CHECK(Get("a").size() == 6);
  CHECK_OK(Put(elsewhere(8)));
  Ok(other->Create(At(), Named("b"), {}));
  CHECK_OK(Delete("b"));
}

TEST_CASE_METHOD(Crates, "a strategy prepares, counts generations, validates and warns") {
  strategy.write = {
      .prepare =
          [](const rest::Call&, Object& object, const Object* old) {
            object.As<Crate>().set_phase(old ? old->As<Crate>().phase() : "New");
          },
      .raises_generation =
          [](const Object& object, const Object& old) {
            return object.As<Crate>().size() != old.As<Crate>().size();
          },
      .validate =
          [](const rest::Call& call, const Object& object, const Object*, FieldErrors& errors) {
            if (object.As<Crate>().size() < 0) errors.Forbidden("size", "negative");
            call.Warn("old");
            call.Warn("old");
          }};
  Open();
  std::vector<std::string> warnings;
  rest::Call call = At();
  call.warnings = &warnings;
  const Crate created = CrateOf(Ok(store->Create(call, Named("a"), {})));
  CHECK(warnings == std::vector<std::string>{"old"});
  CHECK(created.phase() == "New");
  CHECK(created.metadata().generation() == 1);
  CHECK(Patch("a", Labelled("k", "v")).metadata().generation() == 1);
  CHECK(Patch("a", Sized(3)).metadata().generation() == 2);
  CHECK(Verdict(TryPatch("a", Sized(-1))) == "422 Invalid size");

  const Edit ready = [](Crate& crate) { crate.set_phase("Ready"); };
  CHECK(Patch("a", ready).phase() == "New");
  const auto status = store->MakeSubresource({});
  Ok(status->Update(At("a"), Editing(ready), {}));
  CHECK(Get("a").phase() == "Ready");
  CHECK(Verdict(status->Update(At("b"), Editing(ready), {.force_create = true})) == "404 NotFound");
  CHECK(dynamic_cast<rest::Deleter*>(status.get()) == nullptr);
}

TEST_CASE_METHOD(Crates, "a reservation is told once how its write ended") {
  std::vector<WriteOutcome> outcomes;
  int dry_runs = 0;
  strategy.write.reserve = [&](const rest::Call&, Object& object, const Object*, bool dry_run) {
    dry_runs += dry_run ? 1 : 0;
    object.As<Crate>().set_node("reserved");
    return rest::Settle([&](WriteOutcome outcome) { outcomes.push_back(outcome); });
  };
  Open();
  const auto settled = [&](const auto& result) {
    std::string text = Verdict(result);
    for (const WriteOutcome outcome : std::exchange(outcomes, {})) {
      text += outcome == WriteOutcome::kCommitted ? " committed"
              : outcome == WriteOutcome::kAborted ? " aborted"
                                                  : " unknown";
    }
    return text;
  };
  CHECK(settled(TryCreate(Named("a"))) == "200 committed");
  CHECK(Get("a").node() == "reserved");
  CHECK(settled(TryCreate(Named("a"))) == "409 AlreadyExists aborted");
  CHECK(settled(TryCreate(Named("b"), {.dry_run = true})) == "200 aborted");
  CHECK(dry_runs == 1);
  const auto throwing = [](const Object*, const Object*) -> absl::Status {
    throw std::runtime_error("x");
  };
  CHECK(settled(TryCreate(Named("b"), {.check = throwing})) == "500 InternalError aborted");

  absl::Status fault;
  storage->before = [&](std::string_view) { return std::exchange(fault, absl::OkStatus()); };
  fault = MakeError(Reason::kConflict, "raced");
  CHECK(settled(TryPatch("a", Sized(1))) == "200 aborted committed");
  fault = absl::UnavailableError("down");
  CHECK(settled(TryPatch("a", Sized(2))) == "503 ServiceUnavailable aborted");
  fault = absl::UnknownError("no reply");
  CHECK_THAT(settled(TryPatch("a", Sized(2))), Matches("500[ A-Za-z]* unknown"));
}

TEST_CASE_METHOD(Crates, "a write is checked before it reserves, and followed up if it is stored") {
  std::string steps;
  strategy.write.check = [&](const rest::Call&, const Object& object, const Object*) {
    steps += "check";
    return object.As<Crate>().size() == 13 ? BadRequestError("unlucky") : absl::OkStatus();
  };
  strategy.write.reserve = [&](const rest::Call&, Object&, const Object*, bool) {
    steps += " reserve";
    return rest::Settle([&](WriteOutcome) { steps += " settle"; });
  };
  strategy.write.after = [&](const rest::Call&) { steps += " after"; };
  Open();
  CHECK(Verdict(TryCreate(Named("a", Sized(13)))) == "400 BadRequest");
  CHECK(std::exchange(steps, "") == "check");
  CHECK_OK(TryCreate(Named("a"), {.dry_run = true}));
  CHECK(std::exchange(steps, "") == "check reserve settle");
  CHECK_OK(TryCreate(Named("a")));
  CHECK(steps == "check reserve settle after");
}

TEST_CASE_METHOD(Crates, "a hook that throws fails its own request and stores nothing") {
  strategy.fields[0].value = [](const Object& object) -> std::string {
    if (object.As<Crate>().size() == 13) throw std::runtime_error("unlucky");
    return "";
  };
  std::string logged;
  options.logger = Logger([&](const LogRecord& record) { logged = record.fields.back().value; });
  Open();
  const auto refused = TryCreate(Named("a", Sized(13)));
  CHECK(Verdict(refused) == "500 InternalError");
  CHECK_THAT(MessageOf(refused), !Contains("unlucky"));
  CHECK(logged == "exception: unlucky");
  CHECK_OK(TryCreate(Named("a")));
}

}  // namespace
}  // namespace keelson::test
