// SPDX-License-Identifier: Apache-2.0
#include "controllers/workloads/deployment_rig.h"
#include "keelson/api/core/v1/quota.pb.h"
#include "keelson/controller/owner.h"
#include "keelson/controller/webhook.h"

namespace keelson::test {
namespace {

using apps::v1::Deployment;
using apps::v1::ReplicaSet;
using core::v1::Pod;
using SetSizes = DeploymentRig::Sizes;

std::string DeploymentNote(const ObjectMeta& metadata, const std::string& name) {
  const auto found = metadata.annotations().find("deployment.kubernetes.io/" + name);
  return found != metadata.annotations().end() ? found->second : "";
}

std::string RollingBy(const std::string& surge, const std::string& unavailable) {
  return "strategy: {rollingUpdate: {maxSurge: " + surge + ", maxUnavailable: " + unavailable +
         "}}, ";
}

TEST_CASE("a Deployment gets a ReplicaSet, and becomes available") {
  const DeploymentRig rig;
  rig.Deploy(3);
  const Deployment web = rig.Web();
  CHECK(web.metadata().generation() == 1);
  CHECK(web.status().observed_generation() == 1);
  CHECK(web.status().updated_replicas() == 3);
  CHECK(web.status().available_replicas() == 3);
  CHECK(web.status().unavailable_replicas() == 0);
  CHECK(DeploymentNote(web.metadata(), "revision") == "1");
  CHECK(rig.Condition("Available").reason() == "MinimumReplicasAvailable");

  const ReplicaSet set = rig.Sets().at("v1");
  const std::string hash = set.metadata().labels().at("pod-template-hash");
  CHECK(hash.find_first_not_of("456789bcdf") == std::string::npos);
  CHECK(set.metadata().name() == "web-" + hash);
  CHECK(set.spec().selector().match_labels().at("pod-template-hash") == hash);
  CHECK(DeploymentNote(set.metadata(), "desired-replicas") == "3");
  CHECK(DeploymentNote(set.metadata(), "max-replicas") == "4");
  CHECK(rig.All<Pod>("pod-template-hash=" + hash).size() == 3);
  CHECK(rig.Condition("Progressing").message() ==
        "ReplicaSet \"web-" + hash + "\" has successfully progressed.");
  CHECK(rig.Reasons("web") == std::set<std::string>{"ScalingReplicaSet"});

  rig.Run(absl::Minutes(11));
  CHECK(rig.Web().metadata().resource_version() == web.metadata().resource_version());
  rig.Remove<Deployment>("web", {.propagation = DeleteOptions::Propagation::kForeground});
  CHECK(rig.All<Pod>().empty());
  CHECK(rig.All<Deployment>().empty());
}

TEST_CASE("a rolling update keeps within its surge and its unavailability") {
  struct Case {
    std::string surge;
    std::string unavailable;
    int most;
    int fewest;
  };
  const Case bounds = GENERATE(Case{"25%", "25%", 8, 5}, Case{"0", "2", 6, 4}, Case{"1", "0", 7, 6},
                               Case{"0", "1%", 6, 5}, Case{"100%", "100%", 12, 0});
  DeploymentRig rig;
  rig.Deploy(6, RollingBy(bounds.surge, bounds.unavailable));
  const PodExtremes seen(rig);
  rig.SetImage("v2");
  CHECK(rig.SetSizes() == SetSizes{{"v1", 0}, {"v2", 6}});
  CHECK(rig.Progress() == "NewReplicaSetAvailable");

  rig.SetImage("stuck");
  CHECK(rig.SetSizes() == SetSizes{{"v1", 0},
                                   {"v2", bounds.fewest},
                                   {"stuck", std::min(bounds.most - bounds.fewest, 6)}});
  CHECK(seen.most() <= bounds.most);
  CHECK(seen.fewest_ready() == bounds.fewest);
}

TEST_CASE("old replicas that are not available go first, even from a newer set") {
  const DeploymentRig rig;
  rig.Deploy(4, RollingBy("1", "1"));
  rig.SetImage("stuck");
  rig.SetImage("stuck-too");
  CHECK(rig.SetSizes() == SetSizes{{"v1", 3}, {"stuck", 0}, {"stuck-too", 2}});
}

TEST_CASE("a Deployment that is scaled during a rollout scales its sets in proportion") {
  const DeploymentRig rig;
  rig.Deploy(10, RollingBy("3", "2"));
  rig.SetImage("stuck");
  CHECK(rig.SetSizes() == SetSizes{{"v1", 8}, {"stuck", 5}});
  rig.Edit("paused: true, replicas: 15");
  CHECK(rig.SetSizes() == SetSizes{{"v1", 11}, {"stuck", 7}});
  rig.Edit("replicas: 3");
  CHECK(rig.SetSizes() == SetSizes{{"v1", 4}, {"stuck", 2}});

  rig.Edit("paused: false, replicas: 5, strategy: {type: Recreate, rollingUpdate: null}");
  CHECK(rig.SetSizes() == SetSizes{{"v1", 4}, {"stuck", 2}});
  CHECK(rig.Reasons("web").contains("FailedScale"));
  rig.Edit("replicas: 0, strategy: {type: RollingUpdate}");
  CHECK(rig.All<Pod>().empty());
}

TEST_CASE("Recreate makes no pod until the old ones have ended") {
  const DeploymentRig rig({.nodes = 1, .manual_clock = true});
  rig.runtime("node-0").Script("v1", {.stop_time = absl::Seconds(10)});
  rig.Deploy(2, "strategy: {type: Recreate}, ");
  rig.SetImage("v2");
  rig.Run(absl::Seconds(9));
  CHECK(rig.SetSizes() == SetSizes{{"v1", 0}});
  CHECK(rig.Condition("Available").status() == "False");
  rig.Run(absl::Seconds(2));
  CHECK(rig.SetSizes() == SetSizes{{"v1", 0}, {"v2", 2}});
  CHECK(rig.Condition("Available").status() == "True");
}

TEST_CASE("a paused Deployment scales, but neither rolls nor times out") {
  const DeploymentRig rig;
  rig.Deploy(2, "progressDeadlineSeconds: 30, ");
  rig.Edit("paused: true");
  rig.SetImage("stuck");
  rig.Edit("replicas: 3");
  rig.Run(absl::Minutes(1));
  CHECK(rig.SetSizes() == SetSizes{{"v1", 3}});
  CHECK(rig.Progress() == "DeploymentPaused");
  CHECK(rig.Condition("Progressing").status() == "Unknown");

  rig.Edit("paused: false");
  rig.Run(absl::Seconds(29));
  rig.Edit("paused: true");
  rig.Edit("paused: false");
  rig.Run(absl::Seconds(29));
  CHECK(rig.Progress() == "DeploymentResumed");
  rig.Run(absl::Seconds(1));
  CHECK(rig.Progress() == "ProgressDeadlineExceeded");
}

TEST_CASE("a rollout fails at its deadline, and a rollback mends it") {
  const DeploymentRig rig;
  rig.Deploy(4);
  rig.SetImage("stuck");
  rig.Run(absl::Seconds(599));
  CHECK(rig.Progress() == "ReplicaSetUpdated");
  rig.Run(absl::Seconds(1));
  CHECK(rig.Progress() == "ProgressDeadlineExceeded");
  CHECK(rig.Condition("Progressing").status() == "False");
  CHECK(rig.Web().status().available_replicas() == 3);
  CHECK(rig.Web().status().unavailable_replicas() == 2);

  rig.SetImage("v1");
  CHECK(rig.SetSizes() == SetSizes{{"v1", 4}, {"stuck", 0}});
  CHECK(rig.Progress() == "NewReplicaSetAvailable");
  rig.SetImage("stuck");
  rig.SetImage("v1");
  CHECK(DeploymentNote(rig.Web().metadata(), "revision") == "5");
  CHECK(DeploymentNote(rig.Sets().at("v1").metadata(), "revision-history") == "1,3");
}

TEST_CASE("minReadySeconds paces a rollout, and each step renews its deadline") {
  const DeploymentRig rig;
  rig.Deploy(3, RollingBy("1", "0"));
  rig.Run(absl::Minutes(1));
  rig.Edit("minReadySeconds: 10, progressDeadlineSeconds: 11");
  rig.SetImage("v2");
  for (int i = 1; i <= 3; ++i) {
    CHECK(rig.SetSizes() == SetSizes{{"v1", 4 - i}, {"v2", i}});
    CHECK(rig.Progress() == "ReplicaSetUpdated");
    CHECK(rig.Condition("Progressing").last_update_time().seconds() ==
          absl::ToUnixSeconds(rig.clock()->Now()));
    rig.Run(absl::Seconds(10));
  }
  CHECK(rig.Progress() == "NewReplicaSetAvailable");
}

TEST_CASE("old sets are kept up to the limit, the latest revisions first") {
  const DeploymentRig rig;
  rig.Deploy(1, "revisionHistoryLimit: 2, ");
  for (const char* image : {"v2", "v3", "v1", "v4"}) rig.SetImage(image);
  CHECK(rig.SetSizes() == SetSizes{{"v1", 0}, {"v3", 0}, {"v4", 1}});
  rig.Edit("revisionHistoryLimit: 0");
  CHECK(rig.SetSizes() == SetSizes{{"v4", 1}});

  rig.Edit("paused: true, replicas: 0");
  rig.Edit("replicas: 1, template: {spec: {hostname: other}}");
  CHECK(rig.SetSizes().empty());
}

TEST_CASE("a Deployment's annotations go to its current set") {
  const DeploymentRig rig;
  rig.Deploy(1);
  rig.SetImage("v2");
  rig.Patch<Deployment>("web",
                        "{metadata: {annotations: {kubernetes.io/change-cause: why,"
                        " kubectl.kubernetes.io/last-applied-configuration: '{}'}}}");
  const auto sets = rig.Sets();
  CHECK(sets.at("v2").metadata().annotations().at("kubernetes.io/change-cause") == "why");
  CHECK(sets.at("v2").metadata().annotations().size() == 4);
  CHECK(sets.at("v1").metadata().annotations().size() == 3);
}

TEST_CASE("a set with another hash and another spelling of the template is taken over") {
  const DeploymentRig rig;
  rig.Add<ReplicaSet>(R"(
    metadata:
      name: web-theirs
      labels: {app: web, pod-template-hash: theirs}
      annotations: {deployment.kubernetes.io/revision: '7'}
    spec:
      selector: {matchLabels: {app: web, pod-template-hash: theirs}}
      template:
        metadata: {labels: {app: web, pod-template-hash: theirs}}
        spec: {containers: [{name: c, image: v1, resources: {requests: {memory: 1Mi}}}]})");
  const std::string pod = rig.All<Pod>().at(0).metadata().uid();
  rig.Add<Deployment>(R"(
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}, annotations: {}}
        spec:
          containers: [{name: c, image: v1, env: [], resources: {requests: {memory: '1048576'}}}])");
  const ReplicaSet set = rig.Sets().at("v1");
  CHECK(IsOwnedBy(set.metadata(), rig.Web().metadata()));
  CHECK(DeploymentNote(rig.Web().metadata(), "revision") == "7");
  CHECK(rig.All<Pod>().at(0).metadata().uid() == pod);
  CHECK(rig.Progress() == "NewReplicaSetAvailable");
}

TEST_CASE("a name that is taken raises the collision count") {
  const DeploymentRig rig;
  rig.Deploy(1);
  const std::string first = rig.Sets().at("v1").metadata().name();
  rig.Patch<ReplicaSet>(first, "{spec: {template: {spec: {containers: [{name: c, image: v0}]}}}}");
  CHECK(rig.Web().status().collision_count() == 1);
  CHECK(rig.SetSizes() == SetSizes{{"v0", 0}, {"v1", 1}});
}

TEST_CASE("a Deployment with the longest name gets its pods") {
  const DeploymentRig rig;
  const std::string name(253, 'a');
  rig.Deploy(1, "", name);
  CHECK(rig.Get<Deployment>(name).status().available_replicas() == 1);
}

TEST_CASE("a Deployment says that its set, or its pods, are refused") {
  const DeploymentRig rig;
  rig.Add<core::v1::ResourceQuota>(
      "{metadata: {name: few}, spec: {hard: {count/replicasets.apps: '0', pods: '1'}}}");
  rig.Deploy(2);
  CHECK(rig.Progress() == "ReplicaSetCreateError");
  CHECK_THAT(rig.Condition("Progressing").message(), Contains("exceeded quota"));
  CHECK(rig.Reasons("web").contains("ReplicaSetCreateError"));

  rig.Patch<core::v1::ResourceQuota>("few", "{spec: {hard: {count/replicasets.apps: '1'}}}");
  rig.Run(absl::Seconds(1));
  CHECK(rig.Condition("ReplicaFailure").reason() == "FailedCreate");
  rig.Remove<core::v1::ResourceQuota>("few");
  rig.Run(absl::Minutes(5));
  CHECK(rig.Web().status().conditions_size() == 2);
  CHECK(rig.Progress() == "NewReplicaSetAvailable");
}

TEST_CASE("a webhook that changes only the sets' templates does not cause sets without end") {
  DeploymentRig rig;
  rig.manager().Add(Webhook<ReplicaSet>{.defaults = [](ReplicaSet& set) {
    set.mutable_spec()->mutable_template_()->mutable_spec()->set_hostname("changed");
  }});
  rig.Deploy(1);
  CHECK(rig.All<ReplicaSet>().size() == 1);
  CHECK_THAT(rig.Condition("Progressing").message(), Contains("spec.hostname"));
}

TEST_CASE("a Deployment that is being deleted only counts") {
  const DeploymentRig rig;
  rig.Deploy(2);
  rig.Patch<Deployment>("web", "{metadata: {finalizers: [example.com/hold]}}");
  rig.Remove<Deployment>("web");
  rig.SetImage("v2");
  rig.Edit("replicas: 5");
  CHECK(rig.SetSizes() == SetSizes{{"v1", 2}});
  CHECK(rig.Web().status().updated_replicas() == 0);
  CHECK(rig.Condition("Available").status() == "False");
}

}  // namespace
}  // namespace keelson::test
