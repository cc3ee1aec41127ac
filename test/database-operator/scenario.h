// SPDX-License-Identifier: Apache-2.0
//
// A Database's life, for any cluster on which the operator runs.
#pragma once

#include <functional>
#include <string>

#include "database_operator.h"
#include "database_v1beta1.pb.h"
#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/api/batch/v1/types.pb.h"
#include "keelson/api/core/v1/config.pb.h"
#include "keelson/api/core/v1/event.pb.h"
#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/api/core/v1/service.pb.h"
#include "keelson/controller/conditions.h"
#include "keelson/runtime/from_yaml.h"
#include "keelson/testing/matchers.h"
#include "support/rest_client.h"

namespace keelson::test {

using example::Database;

inline bool IsReady(const Database& db) {
  const auto* ready = FindCondition(db.status().conditions(), "Ready");
  return ready != nullptr && ready->status() == "True" &&
         ready->observed_generation() == db.metadata().generation();
}

inline std::string WhyNotReady(const Database& db) {
  const auto* ready = FindCondition(db.status().conditions(), "Ready");
  return ready != nullptr ? ready->message() : "";
}

class Scenario {
 public:
  // `finish` makes a Job that has started succeed.
  Scenario(const Client& admin, std::function<void(const batch::v1::Job&)> finish)
      : admin_(admin), databases_(admin, kNamespace), finish_(std::move(finish)) {}

  void Run() const {
    REQUIRE_OK(Api<core::v1::Namespace>(admin_).Create(ctx_, New<core::v1::Namespace>(kNamespace)));
    RefusesWhatIsWrong();
    WaitsForItsSecretAndThenRuns();
    RepairsItsChildren();
    Scales();
    RollsWhenItsSecretChanges();
    KeepsItsSettingsThroughTheOlderVersion();
    IgnoresItsStatus();
    ReportsAScheduleThatCannotWork();
    ErasesItsBackupsBeforeItGoes();
    GoesWithItsNamespace();
  }

 private:
  using ConfigMap = core::v1::ConfigMap;
  using Secret = core::v1::Secret;
  using StatefulSet = apps::v1::StatefulSet;

  static constexpr char kNamespace[] = "shops";

  template <typename T>
  Api<T> In() const {
    return Api<T>(admin_, kNamespace);
  }

  void Until(const std::string& what, const std::function<bool()>& holds) const {
    INFO("waiting for " << what);
    while (!holds()) REQUIRE_OK(ctx_.Sleep(absl::Milliseconds(10)));
  }

  template <typename T>
  T Await(const std::string& name, const std::function<bool(const T&)>& holds) const {
    absl::StatusOr<T> seen;
    Until(KindOf<T>().gvk.kind + " " + name, [&] {
      seen = In<T>().Get(ctx_, name);
      return seen.ok() && holds(*seen);
    });
    return *seen;
  }

  template <typename T>
  void AwaitGone(const Api<T>& api, const std::string& name) const {
    Until(KindOf<T>().gvk.kind + " " + name + " to go",
          [&] { return IsNotFound(api.Get(ctx_, name).status()); });
  }

  void AwaitEvent(const std::string& reason) const {
    Until("the event " + reason, [&] {
      return !Ok(In<core::v1::Event>().List(ctx_, {.fields = "reason=" + reason})).items.empty();
    });
  }

  absl::Status Create(std::string_view yaml) const {
    return databases_.Create(ctx_, Ok(FromYaml<Database>(yaml))).status();
  }

  absl::Status Patch(const std::string& name, const std::string& yaml) const {
    return databases_.Patch(ctx_, name, PatchType::kMerge, Yaml(yaml)).status();
  }

  void RefusesWhatIsWrong() const {
    using testing::HasCause;
    CHECK_THAT(Create("{metadata: {name: a}, spec: {replicas: 10}}"), HasCause("spec.replicas"));
    CHECK_THAT(Create("{metadata: {name: a}, spec: {version: 13}}"), HasCause("spec.version"));
    CHECK_THAT(Create("{metadata: {name: a}, spec: {backupSchedule: often}}"),
               HasCause("spec.backupSchedule"));
    CHECK_THAT(Create("{metadata: {name: a.b}}"), HasCause("metadata.name"));
    CHECK_THAT(Create("{metadata: {generateName: a-}}"), HasCause("spec.secretName"));
  }

  void WaitsForItsSecretAndThenRuns() const {
    REQUIRE_OK(Create("{metadata: {name: shop}, spec: {config: {a.conf: 'x = $y'}}}"));
    Await<Database>(
        "shop", [](auto& db) { return WhyNotReady(db) == "there is no Secret shop-credentials"; });
    AwaitEvent("Blocked");
    REQUIRE_OK(In<Secret>().Create(ctx_, New<Secret>("shop-credentials")));
    CHECK(Await<Database>("shop", IsReady).status().ready_replicas() == 1);
    CHECK(Ok(In<ConfigMap>().Get(ctx_, "shop")).data().at("a.conf") == "x = $y");
    CHECK(Ok(In<batch::v1::CronJob>().Get(ctx_, "shop")).spec().schedule() == "0 3 * * *");
    CHECK(Ok(databases_.List(ctx_, {.fields = "spec.version=17"})).items.size() == 1);
    CHECK_THAT(Patch("shop", "spec: {version: 16}"), testing::HasCause("spec.version"));
    CHECK_THAT(Patch("shop", "spec: {storage: 2Gi}"), testing::HasCause("spec.storage"));
  }

  void RepairsItsChildren() const {
    REQUIRE_OK(In<core::v1::Service>().Delete(ctx_, "shop"));
    Await<core::v1::Service>("shop",
                             [](auto& service) { return service.spec().ports(0).port() == 5432; });
    REQUIRE_OK(In<ConfigMap>().Patch(ctx_, "shop", PatchType::kMerge, Yaml("data: {a.conf: ''}")));
    Await<ConfigMap>("shop", [](auto& map) { return map.data().at("a.conf") == "x = $y"; });
  }

  void Scales() const {
    REQUIRE_OK(databases_.Scale(ctx_, "shop", 2));
    CHECK(Await<Database>("shop", IsReady).status().ready_replicas() == 2);
  }

  void RollsWhenItsSecretChanges() const {
    const std::string before = Ok(In<StatefulSet>().Get(ctx_, "shop")).status().current_revision();
    REQUIRE_OK(In<Secret>().Patch(ctx_, "shop-credentials", PatchType::kMerge,
                                  Yaml("stringData: {POSTGRES_PASSWORD: other}")));
    Await<StatefulSet>("shop", [&](auto& servers) {
      return servers.status().current_revision() != before &&
             servers.status().available_replicas() == 2;
    });
    Await<Database>("shop", IsReady);
  }

  void KeepsItsSettingsThroughTheOlderVersion() const {
    REQUIRE_OK(In<example::v1beta1::Database>().Modify(ctx_, "shop", [](auto& old) {
      CHECK(old.spec().instances() == 2);
      old.mutable_spec()->set_instances(1);
      return absl::OkStatus();
    }));
    const Database db = Await<Database>(
        "shop", [](auto& seen) { return IsReady(seen) && seen.status().replicas() == 1; });
    CHECK(db.spec().config().at("a.conf") == "x = $y");
    CHECK(db.metadata().annotations().empty());
  }

  // A reconcile would put the status right. Each wait for the other Database shows that the
  // operator has dealt with all that came before.
  void IgnoresItsStatus() const {
    REQUIRE_OK(Create("{metadata: {name: other}, spec: {secretName: shop-credentials}}"));
    Await<Database>("other", IsReady);
    REQUIRE_OK(
        databases_.PatchStatus(ctx_, "shop", PatchType::kMerge, Yaml("status: {selector: wrong}")));
    REQUIRE_OK(databases_.Scale(ctx_, "other", 2));
    Await<Database>("other", IsReady);
    CHECK(Ok(databases_.Get(ctx_, "shop")).status().selector() == "wrong");
  }

  void ReportsAScheduleThatCannotWork() const {
    REQUIRE_OK(Patch("shop", "spec: {backupSchedule: '99 * * * *'}"));
    Await<Database>("shop", [](auto& db) {
      return WhyNotReady(db).find("spec.schedule") != std::string::npos;
    });
    REQUIRE_OK(Patch("shop", "spec: {backupSchedule: null}"));
    Await<Database>("shop", IsReady);
  }

  void ErasesItsBackupsBeforeItGoes() const {
    using batch::v1::Job;
    REQUIRE_OK(
        databases_.Delete(ctx_, "shop", {.propagation = DeleteOptions::Propagation::kForeground}));
    const Job job = Await<Job>("shop-erase", [](auto& seen) { return seen.status().ready() == 1; });
    CHECK_OK(databases_.Get(ctx_, "shop"));
    finish_(job);
    AwaitGone(databases_, "shop");
    AwaitEvent("Erased");
    AwaitGone(In<Job>(), "shop-erase");
    AwaitGone(In<StatefulSet>(), "shop");
  }

  void GoesWithItsNamespace() const {
    REQUIRE_OK(Api<core::v1::Namespace>(admin_).Delete(ctx_, kNamespace));
    AwaitGone(databases_, "other");
  }

  const Context ctx_ = Context().WithTimeout(absl::Minutes(4));
  const Client admin_;
  const Api<Database> databases_;
  const std::function<void(const batch::v1::Job&)> finish_;
};

}  // namespace keelson::test
