// SPDX-License-Identifier: Apache-2.0
#include "keelson/admission/pod_security.h"

#include <atomic>
#include <mutex>
#include <thread>

#include "keelson/api/core/v1/namespace.pb.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/api/scheme.h"
#include "keelson/storage/memory.h"
#include "support/cluster.h"

namespace keelson::test {
namespace {

using test::Contains;

const std::string kHome = "/api/v1/namespaces/default";
const std::string kPods = kHome + "/pods";
// What `restricted` asks of a pod, and of a container.
const std::string kTamePod = "runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}";
const std::string kTameContainer = "allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}";

Answer Label(const RestClient& client, const std::map<std::string, Value>& labels) {
  Value patch;
  for (const auto& [key, value] : labels) {
    patch.Ensure("metadata").Ensure("labels").Ensure("pod-security.kubernetes.io/" + key) = value;
  }
  return client.Send("PATCH", kHome, patch, "application/merge-patch+json");
}

std::string PodYaml(const std::string& name, const std::string& spec,
                    const std::string& container = "") {
  return "{metadata: {name: " + name + "}, spec: {containers: [{name: c, image: i, " + container +
         "}], " + spec + "}}";
}

Answer TryPod(const RestClient& client, const std::string& spec,
              const std::string& container = "") {
  return client.Post(kPods + "?dryRun=All", PodYaml("p", spec, container));
}

std::string Refusal(const Answer& answer) {
  REQUIRE(answer.code == 403);
  return answer["message"].as_string();
}

ControlPlaneOptions With(admission::PodSecurityOptions options) {
  ControlPlaneOptions plane;
  plane.builtin.admission.pod_security = std::move(options);
  return plane;
}

TEST_CASE("baseline refuses each way to the host, and names it") {
  const Cluster cluster;
  REQUIRE(Label(cluster, {{"enforce", "baseline"}}).code == 200);
  struct Case {
    std::string spec, container, phrase;
  };
  for (const Case& one : std::vector<Case>{
           {"hostPID: true, hostIPC: true", "", "host namespaces (hostPID=true, hostIPC=true)"},
           {"volumes: [{name: v, hostPath: {path: /}}]", "", "hostPath volumes (volume \"v\")"},
           {"securityContext: {sysctls: [{name: kernel.msgmax, value: '1'}]}", "",
            "forbidden sysctls (kernel.msgmax)"},
           {"securityContext: {appArmorProfile: {type: Unconfined}}", "", "forbidden AppArmor"},
           {"securityContext: {seLinuxOptions: {role: r}}", "", "seLinuxOptions"},
           {"hostNetwork: true, securityContext: {windowsOptions: {hostProcess: true}}", "",
            "hostProcess"},
           {"initContainers: [{name: i, image: i, securityContext: {privileged: true}}]", "",
            "privileged (container \"i\""},
           {"hostUsers: false", "securityContext: {procMount: Unmasked}", "procMount"},
           {"", "ports: [{containerPort: 1, hostPort: 2}]", "uses hostPort 2"},
           {"", "securityContext: {capabilities: {add: [NET_RAW]}}", "non-default capabilities"},
           {"", "securityContext: {seccompProfile: {type: Unconfined}}", "seccompProfile"},
           {"", "startupProbe: {tcpSocket: {host: h, port: 1}}", "probe or lifecycle host"}}) {
    CHECK_THAT(Refusal(TryPod(cluster, one.spec, one.container)),
               Contains("violates PodSecurity \"baseline:latest\"") && Contains(one.phrase));
  }
  CHECK(TryPod(cluster, "", "securityContext: {capabilities: {add: [CHOWN]}}").code == 201);
}

TEST_CASE("restricted wants each setting, but not Linux's of a Windows pod") {
  const Cluster cluster;
  Label(cluster, {{"enforce", "restricted"}});
  const std::string pod = "securityContext: {" + kTamePod + "}";
  const std::string container = "securityContext: {" + kTameContainer + "}";
  CHECK(TryPod(cluster, pod, container).code == 201);
  CHECK_THAT(Refusal(TryPod(cluster, pod)), Contains("allowPrivilegeEscalation != false") &&
                                                Contains("unrestricted capabilities"));
  CHECK_THAT(Refusal(TryPod(cluster, "", container)),
             Contains("runAsNonRoot != true") && Contains("seccompProfile"));
  CHECK_THAT(Refusal(TryPod(cluster, pod + ", volumes: [{name: v, nfs: {server: s, path: /}}]",
                            container)),
             Contains("restricted volume type \"nfs\""));
  CHECK_THAT(
      Refusal(TryPod(cluster, "hostUsers: false, securityContext: {runAsUser: 0, " + kTamePod + "}",
                     container)),
      Contains("runAsUser=0"));

  const std::string windows = "os: {name: windows}, securityContext: {runAsNonRoot: true}";
  CHECK(TryPod(cluster, windows).code == 201);
  Label(cluster, {{"enforce-version", "v1.24"}});
  CHECK(TryPod(cluster, windows).code == 403);
}

TEST_CASE("a pinned version has the checks of its day, and a future one the latest") {
  const Cluster cluster;
  const auto code_at = [&](const char* version, const std::string& spec,
                           const std::string& container) {
    REQUIRE(Label(cluster, {{"enforce", "baseline"}, {"enforce-version", version}}).code == 200);
    return TryPod(cluster, spec, container).code;
  };
  const std::string probe = "livenessProbe: {httpGet: {host: h, port: 1}}";
  CHECK(code_at("v1.33", "", probe) == 201);
  CHECK(code_at("v1.34", "", probe) == 403);
  CHECK(code_at("v1.99", "", probe) == 403);
  const std::string sysctl = "securityContext: {sysctls: [{name: net.ipv4.tcp_rmem, value: '1'}]}";
  CHECK(code_at("v1.31", sysctl, "") == 403);
  CHECK(code_at("v1.32", sysctl, "") == 201);
  const std::string unconfined = "securityContext: {seccompProfile: {type: Unconfined}}";
  CHECK(code_at("v1.18", unconfined, "") == 201);
  CHECK(code_at("v1.19", unconfined, "") == 403);
}

TEST_CASE("a workload is warned of what its pods will meet, and is stored") {
  const Cluster cluster;
  Label(cluster, {{"enforce", "baseline"}});
  const std::string pattern =
      "template: {metadata: {labels: {a: b}}, spec: {hostPID: true, containers: [{name: c, image: "
      "i}], restartPolicy: ";
  const std::string selected = "spec: {selector: {matchLabels: {a: b}}, " + pattern + "Always}}}";
  const std::string job = "spec: {" + pattern + "Never}}}";
  const std::string apps = "/apis/apps/v1/namespaces/default/";
  const std::string batch = "/apis/batch/v1/namespaces/default/";
  for (const auto& [path, body] : std::map<std::string, std::string>{
           {apps + "deployments", selected},
           {apps + "replicasets", selected},
           {apps + "statefulsets", selected},
           {apps + "daemonsets", selected},
           {batch + "jobs", job},
           {batch + "cronjobs", "spec: {schedule: '@daily', jobTemplate: {" + job + "}}"},
           {kHome + "/replicationcontrollers", "spec: {" + pattern + "Always}}}"},
           {kHome + "/podtemplates", pattern + "Always}}"}}) {
    CAPTURE(path);
    const Answer answer = cluster.Post(path, "{metadata: {name: w}, " + body + "}");
    CHECK(answer.code == 201);
    REQUIRE(answer.warnings.size() == 1);
    CHECK_THAT(answer.warnings[0], Contains("would violate PodSecurity"));
  }
  CHECK(cluster.MergePatch(apps + "deployments/w/scale", "{spec: {replicas: 2}}").warnings.empty());
}

TEST_CASE("a pod from before the standard can be changed in all but what it runs") {
  const Cluster cluster;
  cluster.Create(kPods, PodYaml("old", "hostPID: true"));
  cluster.Create(kPods, PodYaml("tame", ""));
  Label(cluster, {{"enforce", "baseline"}});

  CHECK(cluster.MergePatch(kPods + "/old", "{metadata: {labels: {a: b}}}").code == 200);
  CHECK(cluster.MergePatch(kPods + "/old/status", "{status: {message: m}}").code == 200);
  CHECK(cluster.MergePatch(kPods + "/old", "{spec: {containers: [{name: c, image: j}]}}").code ==
        403);
  const auto debug = [&](const std::string& privileged) {
    return cluster.MergePatch(kPods + "/tame/ephemeralcontainers",
                              "{spec: {ephemeralContainers: [{name: e, image: i, securityContext: "
                              "{privileged: " +
                                  privileged + "}}]}}");
  };
  CHECK_THAT(Refusal(debug("true")), Contains("privileged (container \"e\""));
  CHECK(debug("false").code == 200);
  CHECK(cluster.Delete(kPods + "/old").code == 200);
}

TEST_CASE("whoever tightens a namespace is told of the pods that fall short") {
  const Cluster cluster;
  for (const char* name : {"a", "b", "c"}) cluster.Create(kPods, PodYaml(name, "hostPID: true"));
  cluster.Create(kPods, PodYaml("d", "", "securityContext: {privileged: true}"));
  cluster.Create(kPods, PodYaml("e", ""));

  const Answer answer = Label(cluster, {{"enforce", "baseline"}});
  CHECK(answer.code == 200);
  REQUIRE(answer.warnings.size() == 3);
  CHECK_THAT(answer.warnings[0], Contains("violate the new PodSecurity enforce level"));
  CHECK_THAT(answer.warnings[1], Contains("a (and 2 other pods): host namespaces"));
  CHECK_THAT(answer.warnings[2], Contains("d: privileged"));
  CHECK_FALSE(Label(cluster, {{"enforce", "restricted"}}).warnings.empty());
  CHECK(Label(cluster, {{"enforce", "baseline"}}).warnings.empty());
}

TEST_CASE("tightening a namespace looks at its first 3,000 pods, and says so if it has more") {
  const Cluster cluster;
  for (int i = 0; i < 2999; ++i) cluster.Create(kPods, PodYaml("a" + std::to_string(i), ""));
  cluster.Create(kPods, PodYaml("b", "hostPID: true"));
  REQUIRE(Label(cluster, {{"enforce", "baseline"}}).warnings.size() == 2);
  REQUIRE(Label(cluster, {{"enforce", nullptr}}).code == 200);
  cluster.Create(kPods, PodYaml("c", "", "securityContext: {privileged: true}"));

  const Answer answer = Label(cluster, {{"enforce", "baseline"}});

  CHECK(answer.code == 200);
  REQUIRE(answer.warnings.size() == 3);
  CHECK_THAT(answer.warnings[0], Contains("first 3000 of 3001 existing pods"));
  CHECK_THAT(answer.warnings[2], Contains("b: host namespaces"));
}

TEST_CASE("a malformed label is refused, and one that is stored means the strictest") {
  ControlPlaneOptions options;
  options.server.storage = MakeMemoryStorage();
  {
    ControlPlaneOptions lax = options;
    lax.builtin.admission.disabled = {"PodSecurity"};
    const Cluster before(lax);
    REQUIRE(Label(before, {{"enforce", "strict"}, {"enforce-version", "1"}}).code == 200);
    before.Create(kPods, PodYaml("old", "hostPID: true"));
  }
  const Cluster cluster(options);
  CHECK_THAT(Refusal(TryPod(cluster, "")), Contains("restricted:latest"));
  CHECK(cluster.MergePatch(kHome, "{metadata: {labels: {other: label}}}").code == 200);
  CHECK(cluster.Delete(kPods + "/old").code == 200);
  CHECK(Label(cluster, {{"enforce", nullptr}, {"enforce-version", nullptr}}).code == 200);
  for (const char* version : {"v1", "v1.x", "v1.01", "v2.0", "", "v1.99999999999999999999"}) {
    CHECK(Label(cluster, {{"warn-version", version}}).Causes() ==
          std::vector<std::string>{
              "Invalid metadata.labels[pod-security.kubernetes.io/warn-version]"});
  }
}

TEST_CASE("defaults hold where there is no label, but not for the exempt") {
  const Cluster cluster(With({.enforce = {"baseline"},
                              .exempt_users = {"trusted"},
                              .exempt_namespaces = {"kube-system"},
                              .exempt_runtime_classes = {"vm"}}));
  cluster.Create("/apis/node.k8s.io/v1/runtimeclasses", "{metadata: {name: vm}, handler: vm}");
  CHECK(TryPod(cluster, "hostPID: true").code == 403);
  CHECK(TryPod(cluster, "hostPID: true, runtimeClassName: vm").code == 201);
  CHECK(
      TryPod(cluster.As({.name = "trusted", .groups = {"system:masters"}}), "hostPID: true").code ==
      201);
  const std::string system = "/api/v1/namespaces/kube-system";
  CHECK(cluster.Post(system + "/pods", PodYaml("p", "hostPID: true")).code == 201);
  CHECK_THAT(
      cluster
          .MergePatch(system,
                      "{metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}}")
          .warnings.at(0),
      Contains("is exempt"));
  Label(cluster, {{"enforce", "privileged"}});
  CHECK(TryPod(cluster, "hostPID: true").code == 201);

  CHECK_THAT(MessageOf(CreateControlPlane(With({.warn = {"strict"}}))),
             Contains("PodSecurity") && Contains("\"strict\""));
}

TEST_CASE("audit logs a violation, and tells the caller nothing") {
  std::mutex mutex;
  std::string logged;
  ControlPlaneOptions options = With({.audit = {"baseline"}});
  options.server.api.logger = Logger([&](const LogRecord& record) {
    const std::lock_guard lock(mutex);
    for (const LogField& field : record.fields) logged += field.value;
  });
  const Cluster cluster(options);
  const Answer answer = TryPod(cluster, "hostPID: true");
  CHECK(answer.code == 201);
  CHECK(answer.warnings.empty());
  const std::lock_guard lock(mutex);
  CHECK_THAT(logged, Contains("audit-violations") && Contains("hostPID=true"));
}

TEST_CASE("no write slips through while a namespace moves between strict levels") {
  Cluster cluster;
  Label(cluster, {{"enforce", "baseline"}});
  const Value pod = Yaml(PodYaml("p", "hostPID: true"));
  const auto transport = cluster.server().Connect();
  std::atomic<int> refused = 0;
  {
    const std::jthread writer([&] {
      for (int i = 0; i < 50; ++i) {
        const auto reply =
            transport->Send(TestContext(), {.method = "POST",
                                            .target = kPods,
                                            .headers = {{"Content-Type", "application/json"}},
                                            .body = ToJson(pod)});
        if (reply.ok() && (*reply)->status() == 403) ++refused;
      }
    });
    for (int i = 0; i < 20; ++i)
      Label(cluster, {{"enforce", i % 2 == 0 ? "restricted" : "baseline"}});
  }
  CHECK(refused == 50);
}

TEST_CASE("PodSecurity works alone on a server of one's own") {
  ServerOptions options;
  options.api.scheme = BuiltinScheme();
  options.extensions = {admission::PodSecurity()};
  CHECK_THAT(MessageOf(Server::Create(options)), Contains("Namespace"));

  options.resources = {Resource<core::v1::Namespace>(), Resource<core::v1::Pod>()};
  const Server server = Ok(Server::Create(options));
  REQUIRE_OK(server.WaitUntilReady(TestContext()));
  const RestClient client(server.Connect());
  client.Create("/api/v1/namespaces", "{metadata: {name: default}}");
  CHECK(TryPod(client, "hostPID: true").code == 201);
  Label(client, {{"enforce", "baseline"}});
  CHECK(TryPod(client, "hostPID: true").code == 403);
}

}  // namespace
}  // namespace keelson::test
