// SPDX-License-Identifier: Apache-2.0
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "keelson/meta/time.h"
#include "registry/fixture.h"

namespace keelson::test {
namespace {

void DropFinalizer(Crate& crate) { crate.mutable_metadata()->mutable_finalizers()->RemoveLast(); }

struct GracefulCrates : Crates {
  GracefulCrates() {
    strategy.deletion.return_object = true;
    strategy.deletion.grace_period = [](const Object& object, std::optional<std::int64_t> asked) {
      return object.As<Crate>().node().empty() ? 0 : asked.value_or(30);
    };
    Open();
  }

  // The period, and the deadline in seconds after the start of the test.
  std::string Grace(std::string_view request) {
    const ObjectMeta metadata = CrateOf(Ok(Delete("a", request)).reply).metadata();
    return absl::StrCat(metadata.deletion_grace_period_seconds(), " until ",
                        absl::ToInt64Seconds(ToTime(metadata.deletion_timestamp()) - start));
  }

  absl::Time start = clock->Now();
};

TEST_CASE_METHOD(Crates, "a delete answers with a Status and runs the after hook") {
  std::vector<std::string> gone;
  strategy.deletion.after = [&](const rest::Call&, const Object& object) {
    gone.push_back(object.metadata().name());
  };
  Open();
  const std::string uid = Create("a").metadata().uid();
  Ok(store->Delete(At("a"), {.dry_run = true}));
  const rest::DeleteResult result = Ok(Delete("a"));
  CHECK(result.removed);
  const auto reply = Ok(result.reply.object())->As<meta::v1::Status>();
  CHECK(reply.status() == "Success");
  CHECK(reply.details().kind() == "crates");
  CHECK(reply.details().uid() == uid);
  CHECK(Verdict(Delete("a")) == "404 NotFound");

  Create("b", Finalized("example.com/f"));
  Ok(Delete("b"));
  Patch("b", DropFinalizer);
  CHECK(gone == std::vector<std::string>{"a", "b"});
}

TEST_CASE_METHOD(Crates, "a refused delete leaves the object") {
  strategy.deletion.check = [](const rest::Call&, const Object&, const auto& request) {
    return request.grace_period_seconds() == 13 ? absl::PermissionDeniedError("no")
                                                : absl::OkStatus();
  };
  Open();
  const std::string version = Create("a").metadata().resource_version();
  const auto [request, verdict] = GENERATE(table<std::string, std::string>({
      {R"({"preconditions":{"uid":"x"}})", "409 Conflict"},
      {R"({"preconditions":{"resourceVersion":"1"}})", "409 Conflict"},
      {R"({"propagationPolicy":"Sideways"})", "400 BadRequest"},
      {R"({"gracePeriodSeconds":13})", "403 Forbidden"},
  }));
  CHECK(Verdict(Delete("a", request)) == verdict);
  CHECK(Version() == version);
}

TEST_CASE_METHOD(Crates, "finalizers hold an object until the last one goes") {
  strategy.write.raises_generation = [](const Object&, const Object&) { return false; };
  Open();
  Create("a", Finalized("example.com/one"));
  Patch("a", Finalized("example.com/two"));
  CHECK_FALSE(Ok(Delete("a")).removed);
  const std::string marked = Version();
  clock->Advance(absl::Seconds(5));
  CHECK(CrateOf(Ok(Delete("a")).reply).metadata().generation() == 2);
  CHECK(Version() == marked);

  CHECK(Verdict(TryPatch("a", Finalized("example.com/x"))) == "422 Invalid metadata.finalizers");
  CHECK_THAT(MessageOf(TryCreate(Named("a"))), test::Contains("object is being deleted"));
  const std::string last = Patch("a", DropFinalizer).metadata().resource_version();
  CHECK(Patch("a", DropFinalizer).metadata().resource_version() == last);
  CHECK(Verdict(TryGet("a")) == "404 NotFound");
}

TEST_CASE_METHOD(Crates, "the request, then a finalizer, then the strategy decide on dependents") {
  using Dependents = rest::DeleteRules::Dependents;
  const auto [fallback, had, request,
              left] = GENERATE(table<Dependents, std::string, std::string, std::string>({
      {Dependents::kDelete, "", R"({"propagationPolicy":"Foreground"})", "foregroundDeletion"},
      {Dependents::kDelete, "", R"({"orphanDependents":true})", "orphan"},
      {Dependents::kDelete, "orphan", "{}", "orphan"},
      {Dependents::kDelete, "orphan", R"({"propagationPolicy":"Background"})", "gone"},
      {Dependents::kDelete, "foregroundDeletion", R"({"propagationPolicy":"Orphan"})", "orphan"},
      {Dependents::kOrphan, "", "{}", "orphan"},
      {Dependents::kOrphan, "", R"({"orphanDependents":false})", "gone"},
      {Dependents::kNone, "", R"({"propagationPolicy":"Orphan"})", "gone"},
  }));
  strategy.deletion.dependents = fallback;
  Open();
  Create("a", had.empty() ? Edit() : Finalized(had));
  const bool removed = Ok(Delete("a", request)).removed;
  CHECK((removed ? "gone" : absl::StrJoin(Get("a").metadata().finalizers(), " ")) == left);
}

TEST_CASE_METHOD(GracefulCrates, "a grace period can only be shortened, and nothing expires") {
  Create("a", OnNode("n1"));
  CHECK(Grace("{}") == "30 until 30");
  clock->Advance(absl::Seconds(4));
  CHECK(Grace(R"({"gracePeriodSeconds":10})") == "10 until 10");
  CHECK(Grace(R"({"gracePeriodSeconds":60})") == "10 until 10");
  CHECK(Grace(R"({"gracePeriodSeconds":3})") == "1 until 4");
  clock->Advance(absl::Seconds(100));
  Patch("a", Sized(1));
  CHECK(Grace(R"({"gracePeriodSeconds":0})") == "0 until 104");
  CHECK(Verdict(TryGet("a")) == "404 NotFound");
}

TEST_CASE_METHOD(GracefulCrates, "a negative or an endless grace period is made sane") {
  Create("a", OnNode("n1"));
  Grace(R"({"gracePeriodSeconds":9223372036854775807})");
  CHECK(FormatRfc3339(ToTime(Get("a").metadata().deletion_timestamp())) == "9999-12-31T23:59:59Z");
  CHECK(Grace(R"({"gracePeriodSeconds":-5})") == "1 until 0");
}

TEST_CASE_METHOD(GracefulCrates, "with no grace, watchers see the marks and then the removal") {
  Create("a");
  Observer observer(*store, At(), {.resource_version = Version()});
  const rest::DeleteResult result = Ok(Delete("a", R"({"gracePeriodSeconds":60})"));
  CHECK(result.removed);
  CHECK(CrateOf(result.reply).metadata().resource_version() == Version());
  CHECK(observer.Drain() == "MODIFIED a, DELETED a");
  CHECK(observer.objects.back().metadata().has_deletion_timestamp());
}

TEST_CASE_METHOD(GracefulCrates, "a delete spares a new object that takes the name under it") {
  Create("a");
  bool raced = false;
  storage->before = [&](std::string_view verb) {
    if (verb == "delete" && !std::exchange(raced, true)) {
      Ok(Delete("a"));
      Create("a", Sized(2));
    }
    return absl::OkStatus();
  };
  CHECK(Ok(Delete("a")).removed);
  CHECK(Get("a").size() == 2);
}

TEST_CASE_METHOD(Crates, "a strategy can mark a deletion and hold it back") {
  strategy.deletion.mark = [](Object& object) { object.As<Crate>().set_phase("Terminating"); };
  strategy.deletion.holds = [](const Object& object) { return object.As<Crate>().size() > 0; };
  Open();
  Create("a", Sized(2));
  const Crate marked = CrateOf(Ok(Delete("a")).reply);
  CHECK(marked.phase() == "Terminating");
  CHECK(marked.metadata().has_deletion_timestamp());
  CHECK_FALSE(marked.metadata().has_deletion_grace_period_seconds());
  CHECK_FALSE(Ok(Delete("a")).removed);
  CHECK(Version() == marked.metadata().resource_version());
  Patch("a", Sized(1));
  Patch("a", Sized(0));
  CHECK(Verdict(TryGet("a")) == "404 NotFound");
}

TEST_CASE_METHOD(Crates, "deletecollection deletes what matches, and can be left out") {
  Create("a", Labelled("l", "1"));
  Create("b");
  Ok(store->Create(At("", "other"), Named("c", Labelled("l", "1")), {}));
  const rest::ListOptions which = {.labels = Ok(LabelSelector::Parse("l"))};
  CHECK(Names(Ok(store->DeleteCollection(At("", ""), which, {}))) == "a c");
  CHECK(Names(Ok(store->List(At("", ""), {}))) == "b");

  const std::shared_ptr<rest::Service> lesser = store->WithoutDeleteCollection();
  CHECK(dynamic_cast<rest::CollectionDeleter*>(lesser.get()) == nullptr);
  CHECK_OK(dynamic_cast<rest::Deleter&>(*lesser).Delete(At("b"), {}));
}

}  // namespace
}  // namespace keelson::test
