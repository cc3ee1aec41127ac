// SPDX-License-Identifier: Apache-2.0
#include "keelson/controller/triggers.h"

#include <atomic>
#include <set>
#include <stdexcept>

#include "controller/rig.h"
#include "keelson/api/apps/v1/types.pb.h"
#include "keelson/base/metrics.h"
#include "keelson/base/yaml.h"
#include "keelson/controller/finalizer.h"
#include "keelson/controller/owner.h"
#include "keelson/controller/status.h"
#include "keelson/testing/env.h"

namespace keelson::test {
namespace {

using apps::v1::Deployment;
using core::v1::ConfigMap;
using core::v1::Secret;

// A controller of Deployments that notes their names, and answers as it is told.
class Triggered {
 public:
  Controller<Deployment> Make(ControllerOptions options = {}) {
    return {"c", options,
            [this](const Context& ctx, const Deployment& one) -> absl::StatusOr<Next> {
              ctx.logger().Log(LogLevel::kWarning, "at", {{"own", "x"}});
              ran_.Note(one.metadata().name());
              KEELSON_RETURN_IF_ERROR(outcome);
              return Next::OnChange();
            }};
  }

  Deployment Create(const std::string& name, const std::string& secret = "",
                    const std::string& space = "default") const {
    return env.Create<Deployment>(R"(
      metadata: {name: $name, namespace: $space, annotations: {secret: $secret}}
      spec:
        selector: {matchLabels: {a: b}}
        template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}
      )",
                                  {{"name", name}, {"secret", secret}, {"space", space}});
  }

  template <typename T = Deployment>
  void Patch(const std::string& name, const std::string& yaml, const char* part = "") const {
    const ObjectApi api(env.client(), KindOf<T>(), "default");
    REQUIRE_OK(api.Patch(env.context(), name, PatchType::kMerge, Ok(ParseYaml(yaml)), {}, part));
  }

  // The names that were reconciled since the last call.
  std::set<std::string> Ran() {
    REQUIRE_OK(env.Settle());
    std::set<std::string> names;
    while (!ran_.empty()) names.insert(ran_.Take());
    return names;
  }

 private:
  Journal ran_;

 public:
  absl::Status outcome;
  Journal log;
  testing::Env env{{.manual_clock = true, .logger = LoggerInto(log)}};
};

using Reconciled = std::set<std::string>;

TEST_CASE("GenerationChanged hides changes to the status and the metadata") {
  Triggered rig;
  rig.env.Start(rig.Make().When(GenerationChanged));
  rig.Create("a");
  CHECK(rig.Ran() == Reconciled{"a"});
  rig.Patch("a", "status: {replicas: 1}", "status");
  rig.Patch("a", "metadata: {labels: {x: z}, finalizers: [a.b/c]}");
  CHECK(rig.Ran().empty());
  rig.Patch("a", "spec: {replicas: 2}");
  CHECK(rig.Ran() == Reconciled{"a"});
}

TEST_CASE("a predicate sees both states, and cannot hide the start of a deletion") {
  Triggered rig;
  rig.env.Start(rig.Make().When([](const Deployment& before, const Deployment& after) {
    if (after.spec().replicas() == 7) throw std::runtime_error("seven");
    return after.spec().replicas() > before.spec().replicas() || LabelsChanged(before, after);
  }));
  rig.Create("a");
  rig.Ran();
  const auto counts = [&](const std::string& patch) {
    return rig.Patch("a", patch), !rig.Ran().empty();
  };
  CHECK(counts("spec: {replicas: 9}"));
  CHECK(counts("spec: {replicas: 7}"));
  CHECK(rig.log.SkipTo("a predicate failed c default/a threw an exception: seven"));
  CHECK(!counts("{spec: {replicas: 2}, metadata: {finalizers: [a.b/c]}}"));
  CHECK(counts("metadata: {labels: {x: z}}"));
  REQUIRE_OK(Api<Deployment>(rig.env.client(), "default").Delete(rig.env.context(), "a"));
  CHECK(rig.Ran() == Reconciled{"a"});
}

TEST_CASE("Owns and Watches have predicates of their own") {
  Triggered rig;
  const auto to_b = [](const Secret&) { return std::vector<ObjectKey>{{"default", "b"}}; };
  rig.env.Start(
      rig.Make().Owns<ConfigMap>(GenerationChanged).Watches<Secret>(to_b, AnnotationsChanged));
  const Deployment owner = rig.Create("a");
  rig.Create("b");
  rig.Ran();
  const auto child = Ok(ApplyOwned<ConfigMap>(rig.env.context(), rig.env.client(), owner,
                                              "data: {k: $v}", {{"v", 1}}));
  CHECK(KeyOf(child.metadata()) == ObjectKey{"default", "a"});
  rig.env.Create<Secret>("metadata: {name: s}");
  CHECK(rig.Ran() == Reconciled{"a", "b"});
  rig.Patch<ConfigMap>("a", "data: {k: '2'}");  // It has no generation.
  rig.Patch<Secret>("s", "stringData: {k: v}");
  CHECK(rig.Ran() == Reconciled{"a"});
  rig.Patch<Secret>("s", "metadata: {annotations: {k: v}}");
  CHECK(rig.Ran() == Reconciled{"b"});
}

TEST_CASE("a referenced object reconciles those that name it now, in its own namespace") {
  Triggered rig;
  rig.env.Start(rig.Make().References<Secret>(
      [](const Deployment& one) { return one.metadata().annotations().at("secret"); }));
  rig.Create("a", "s");
  rig.Create("b", "s");
  rig.Create("none");
  rig.Create("elsewhere", "s", "kube-public");
  rig.Ran();
  rig.env.Create<Secret>("metadata: {name: s}");
  CHECK(rig.Ran() == Reconciled{"a", "b"});
  rig.Patch("b", "metadata: {annotations: {secret: t}}");
  rig.Ran();
  REQUIRE_OK(Api<Secret>(rig.env.client(), "default").Delete(rig.env.context(), "s"));
  CHECK(rig.Ran() == Reconciled{"a"});
}

TEST_CASE("an object may refer to several, in other namespaces too") {
  Triggered rig;
  rig.env.Start(rig.Make().References<Secret>([](const Deployment&) {
    return std::vector<ObjectKey>{{"", "near"}, {"kube-public", "far"}};
  }));
  rig.Create("a");
  rig.Ran();
  for (const char* place : {"{name: near}", "{name: far, namespace: kube-public}"}) {
    rig.env.Create<Secret>(std::string("metadata: ") + place);
    CHECK(rig.Ran() == Reconciled{"a"});
  }
  rig.env.Create<Secret>("metadata: {name: far}");
  CHECK(rig.Ran().empty());
}

TEST_CASE("an external trigger reconciles one object or all") {
  const ExternalTrigger trigger;
  trigger.FireAll();
  {
    Triggered rig;
    rig.env.Start(rig.Make().TriggeredBy(trigger));
    rig.Create("a");
    rig.Create("b");
    rig.Ran();
    trigger.Fire({"default", "b"});
    trigger.Fire({"default", "absent"});
    CHECK(rig.Ran() == Reconciled{"b"});
    trigger.FireAll();
    CHECK(rig.Ran() == Reconciled{"a", "b"});
  }
  trigger.FireAll();
}

TEST_CASE("a terminal error is logged and counted, and only a change or a resync brings it back") {
  Triggered rig;
  rig.outcome = Terminal(BadRequestError("no"));
  CHECK(IsBadRequest(rig.outcome));
  rig.env.Start(rig.Make({.resync = absl::Hours(1)}));
  rig.Create("a");
  CHECK(rig.Ran() == Reconciled{"a"});
  CHECK(rig.log.Take(2) == Lines{"at c default/a x", "work failed for good c default/a no"});
  CHECK_THAT(rig.env.client().options().metrics->Scrape(rig.env.context()),
             Contains(R"(controller_runtime_terminal_reconcile_errors_total{controller="c"} 1)"));
  for (int hour = 0; hour < 2; ++hour) {
    rig.env.Advance(absl::Minutes(59));
    CHECK(rig.Ran().empty());
    rig.env.Advance(absl::Minutes(1));
    CHECK(rig.Ran() == Reconciled{"a"});
  }
  rig.Patch("a", "spec: {replicas: 2}");
  CHECK(rig.Ran() == Reconciled{"a"});
}

TEST_CASE("a retry that a change has overtaken does not happen") {
  Triggered rig;
  rig.outcome = InternalError("no");
  rig.env.Start(rig.Make());
  rig.Create("a");
  rig.Ran();
  rig.outcome = absl::OkStatus();
  rig.Patch("a", "spec: {replicas: 2}");
  CHECK(rig.Ran() == Reconciled{"a"});
  rig.env.Advance(absl::Hours(1));
  CHECK(rig.Ran().empty());
}

TEST_CASE("a clean-up that says not yet keeps the object, quietly, and is asked again") {
  std::atomic<int> asked = 0;
  Triggered rig;
  rig.env.Start(rig.Make().Finalizes("a.b/c", [&](const Context&, const Deployment&) {
    return ++asked < 3 ? NotYet("busy", absl::Minutes(1)) : absl::OkStatus();
  }));
  rig.Create("a");
  rig.Ran();
  while (!rig.log.empty()) rig.log.Take();
  const Api<Deployment> api(rig.env.client(), "default");
  REQUIRE_OK(api.Delete(rig.env.context(), "a"));
  for (int round = 1; round < 3; ++round) {
    CHECK(rig.Ran().empty());
    CHECK(asked == round);
    CHECK(HasFinalizer(Ok(api.Get(rig.env.context(), "a")).metadata(), "a.b/c"));
    rig.env.Advance(absl::Minutes(1));
  }
  CHECK_OK(rig.env.AwaitGone<Deployment>({"default", "a"}));
  CHECK(rig.log.empty());
}

TEST_CASE("a status that only a stale copy has already is written") {
  const Triggered rig;
  const Deployment stale = rig.Create("a");
  rig.Patch("a", "status: {replicas: 1}", "status");
  REQUIRE_OK(EditStatus(rig.env.context(), rig.env.client(), stale,
                        [](auto& status) { status.set_replicas(0); }));
  CHECK(Ok(rig.env.Await<Deployment>({"default", "a"})).status().replicas() == 0);
}

TEST_CASE("a child has its owner's name and namespace, unless it says otherwise") {
  auto owner = New<ConfigMap>("a", "n");
  CHECK_THAT(MessageOf(ChildOf<Secret>(owner)), Contains("the owner has no uid"));
  owner.mutable_metadata()->set_uid("1");
  const Secret child = Ok(ChildOf<Secret>(owner));
  CHECK(KeyOf(child.metadata()) == ObjectKey{"n", "a"});
  CHECK(ControllerOf(child.metadata())->uid() == "1");
  CHECK(Ok(ChildOf<Secret>(owner, "metadata: {generateName: b-}")).metadata().name().empty());
  CHECK_THAT(MessageOf(ChildOf<Secret>(owner, "metadata: {namespace: m}")),
             Contains("different namespaces"));
}

}  // namespace
}  // namespace keelson::test
