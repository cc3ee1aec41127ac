// SPDX-License-Identifier: Apache-2.0
#include "keelson/service/environment.h"

#include "absl/strings/str_cat.h"
#include "messages.h"

namespace keelson::test {
namespace {

using core::v1::Pod;
using Assignments = std::vector<std::string>;

auto ServiceAt(const std::string& space, const std::string& name, const std::string& ip,
               const std::string& ports = "[]") {
  return std::make_shared<const core::v1::Service>(MessageFrom<core::v1::Service>(
      absl::StrCat("{metadata: {namespace: ", space, ", name: ", name, "}, spec: {clusterIP: '", ip,
                   "', ports: ", ports, "}}")));
}

Assignments AssignmentsOf(const Environment& environment) {
  Assignments all;
  for (const auto& [name, value] : environment) all.push_back(name + "=" + value);
  return all;
}

// Has the ConfigMap "settings" and the Secret "keys", and cannot reach the Secret "away".
struct ContainerRig {
  ContainerRig() {
    sources.config_map = [this](const std::string& name) -> absl::StatusOr<core::v1::ConfigMap> {
      ++fetches;
      if (name != "settings") return absl::NotFoundError("not found");
      return MessageFrom<core::v1::ConfigMap>("data: {B: map-b, A: map-a, RAW: $(A)}");
    };
    sources.secret = [](const std::string& name) -> absl::StatusOr<core::v1::Secret> {
      if (name == "away") return absl::UnavailableError("no answer");
      if (name == "binary") return MessageFrom<core::v1::Secret>("data: {Z: AA==}");
      return MessageFrom<core::v1::Secret>("data: {B: aHVzaA==}");
    };
  }

  absl::StatusOr<ResolvedContainer> Resolve(const std::string& container) const {
    return ResolveContainer(pod, MessageFrom<core::v1::Container>(container), sources);
  }
  // The value, or the error.
  std::string From(const std::string& source) const {
    const auto resolved = Resolve("env: [{name: V, valueFrom: {" + source + "}}]");
    return resolved.ok() ? resolved->environment.at(0).value : MessageOf(resolved);
  }

  Pod pod = MessageFrom<Pod>(R"(
    metadata: {name: web, namespace: shop, uid: u1, labels: {app: a}, annotations: {x.io/n: b}}
    spec:
      nodeName: n1
      serviceAccountName: robot
      initContainers:
      - {name: side, resources: {requests: {cpu: 250m, memory: 1025Ki}, limits: {cpu: 1500m}}}
    status: {hostIP: 192.0.2.1, podIP: 10.1.0.2, podIPs: [{ip: 10.1.0.2}, {ip: "fd00::2"}]})");
  EnvironmentSources sources;
  int fetches = 0;
};

TEST_CASE("a service's variables use its own ports and protocols") {
  const auto db = ServiceAt("shop", "my-db", "10.0.0.7",
                            "[{name: sql, port: 5432, targetPort: 1}, "
                            "{name: stat-d, port: 8125, protocol: UDP}]");
  CHECK(AssignmentsOf(ServiceVariables(
            {ServiceAt("shop", "a", "None", "[{port: 1}]"), db, ServiceAt("shop", "b", "")})) ==
        Assignments{"MY_DB_SERVICE_HOST=10.0.0.7", "MY_DB_SERVICE_PORT=5432",
                    "MY_DB_SERVICE_PORT_SQL=5432", "MY_DB_SERVICE_PORT_STAT_D=8125",
                    "MY_DB_PORT=tcp://10.0.0.7:5432", "MY_DB_PORT_5432_TCP=tcp://10.0.0.7:5432",
                    "MY_DB_PORT_5432_TCP_PROTO=tcp", "MY_DB_PORT_5432_TCP_PORT=5432",
                    "MY_DB_PORT_5432_TCP_ADDR=10.0.0.7", "MY_DB_PORT_8125_UDP=udp://10.0.0.7:8125",
                    "MY_DB_PORT_8125_UDP_PROTO=udp", "MY_DB_PORT_8125_UDP_PORT=8125",
                    "MY_DB_PORT_8125_UDP_ADDR=10.0.0.7"});
}

TEST_CASE("an IPv6 address takes brackets only in URLs") {
  CHECK(AssignmentsOf(ServiceVariables({ServiceAt("shop", "d", "fd00::7", "[{port: 5}]")})) ==
        Assignments{"D_SERVICE_HOST=fd00::7", "D_SERVICE_PORT=5", "D_PORT=tcp://[fd00::7]:5",
                    "D_PORT_5_TCP=tcp://[fd00::7]:5", "D_PORT_5_TCP_PROTO=tcp",
                    "D_PORT_5_TCP_PORT=5", "D_PORT_5_TCP_ADDR=fd00::7"});
}

TEST_CASE("the service with the later name wins a clash of variables") {
  const Environment all =
      ServiceVariables({ServiceAt("shop", "a-service", "10.0.0.2", "[{port: 2}]"),
                        ServiceAt("shop", "a", "10.0.0.1", "[{port: 1}]")});
  CHECK(AssignmentsOf(all).at(1) == "A_SERVICE_PORT=tcp://10.0.0.2:2");
  CHECK(all.size() == 13);
}

TEST_CASE("a pod sees the API's service, and its namespace's unless it declines") {
  Pod pod = MessageFrom<Pod>("metadata: {namespace: shop}");
  const auto api = ServiceAt("default", "kubernetes", "10.0.0.1");
  const auto db = ServiceAt("shop", "db", "10.0.0.2");
  const auto local = ServiceAt("shop", "kubernetes", "10.0.0.3");
  CHECK(ServicesVisibleTo(pod, {api, db, ServiceAt("default", "other", "10.0.0.4"),
                                ServiceAt("shop", "kubernetes", "None")}) ==
        SharedServices{db, api});
  CHECK(ServicesVisibleTo(pod, {api, local}) == SharedServices{local});
  CHECK(ServicesVisibleTo(pod, {local, api}) == SharedServices{local});
  pod.mutable_spec()->set_enable_service_links(false);
  CHECK(ServicesVisibleTo(pod, {local, api, db}) == SharedServices{api});
}

TEST_CASE("expansion makes one pass, and leaves what it does not know") {
  const auto expand = [](const char* text) {
    return Ok(ExpandVariables(text, {{"A", "x"}, {"B", "$(A)"}}));
  };
  CHECK(expand("$(A)/$(A)") == "x/x");
  CHECK(expand("$$(A)") == "$(A)");
  CHECK(expand("$$$(A)") == "$x");
  CHECK(expand("a$$b") == "a$b");
  CHECK(expand("$(B)") == "$(A)");
  CHECK(expand("$(A)$(A$$") == "x$(A$");
  for (const char* same : {"$(NOPE)", "$()", "$A", "$(A", "a$", "$($(A))", ""}) {
    CHECK(expand(same) == same);
  }
}

TEST_CASE_METHOD(ContainerRig, "env beats envFrom, which beats the services' variables") {
  sources.services = {ServiceAt("shop", "db", "10.0.0.2"), ServiceAt("shop", "q", "10.0.0.3"),
                      ServiceAt("far", "x", "10.0.0.4")};
  const ResolvedContainer resolved = Ok(Resolve(R"(
    envFrom: [{configMapRef: {name: settings}}, {secretRef: {name: keys}},
              {prefix: P_, secretRef: {name: keys}}]
    env:
    - {name: EARLY, value: $(A) $(LATE) $(DB_SERVICE_HOST)}
    - {name: A, value: $(A)!}
    - {name: LATE, valueFrom: {configMapKeyRef: {name: settings, key: RAW}}}
    - {name: DB_SERVICE_HOST}
    command: [run, $(LATE)]
    args: [$(A)$(DB_SERVICE_HOST), $(Q_SERVICE_HOST)])"));
  CHECK(AssignmentsOf(resolved.environment) ==
        Assignments{"A=map-a!", "B=hush", "RAW=$(A)", "P_B=hush", "EARLY=map-a $(LATE) 10.0.0.2",
                    "LATE=$(A)", "DB_SERVICE_HOST=", "Q_SERVICE_HOST=10.0.0.3"});
  CHECK(resolved.command == Assignments{"run", "$(A)"});
  CHECK(resolved.args == Assignments{"map-a!", "10.0.0.3"});
  CHECK(fetches == 1);
}

TEST_CASE_METHOD(ContainerRig, "only an optional reference may point at what is missing") {
  CHECK(AssignmentsOf(Ok(Resolve(R"(
    envFrom: [{configMapRef: {name: none, optional: true}}]
    env:
    - {name: A, value: kept}
    - {name: A, valueFrom: {configMapKeyRef: {name: none, key: A, optional: true}}}
    - {name: B, valueFrom: {secretKeyRef: {name: keys, key: none, optional: true}}})"))
                          .environment) == Assignments{"A=kept"});
  CHECK(From("secretKeyRef: {name: keys, key: B}") == "hush");
  CHECK(From("secretKeyRef: {name: keys, key: C}") ==
        R"(error: variable "V": Secret "keys" has no key "C")");
  CHECK(From("secretKeyRef: {name: away, key: B, optional: true}") ==
        R"(error: variable "V": Secret "away": no answer)");
  sources.config_map = nullptr;
  CHECK(MessageOf(Resolve("envFrom: [{configMapRef: {name: settings}}]")) ==
        R"(error: envFrom: ConfigMap "settings": not found)");
}

TEST_CASE_METHOD(ContainerRig, "a container reads its pod's fields") {
  const std::pair<std::string, std::string> fields[] = {
      {"metadata.name", "web"},
      {"metadata.namespace", "shop"},
      {"metadata.uid", "u1"},
      {"metadata.labels['app']", "a"},
      {"metadata.labels['none']", ""},
      {"metadata.annotations['x.io/n']", "b"},
      {"spec.nodeName", "n1"},
      {"spec.serviceAccountName", "robot"},
      {"status.hostIP", "192.0.2.1"},
      {"status.hostIPs", "192.0.2.1"},
      {"status.podIP", "10.1.0.2"},
      {"status.podIPs", "10.1.0.2,fd00::2"},
      {"status.phase", R"(error: variable "V": a variable cannot hold the field "status.phase")"}};
  for (const auto& [path, value] : fields) {
    CHECK(From("fieldRef: {fieldPath: \"" + path + "\"}") == value);
  }
}

TEST_CASE_METHOD(ContainerRig, "resources are rounded up; a missing limit is the pod's or node's") {
  const auto of = [&](const std::string& rest) {
    return From("resourceFieldRef: {containerName: side, resource: " + rest + "}");
  };
  sources.allocatable = {{"memory", Quantity(4096)}, {"cpu", Quantity(8)}};
  CHECK(of("requests.cpu") == "1");
  CHECK(of("requests.cpu, divisor: 1m") == "250");
  CHECK(of("limits.cpu") == "2");
  CHECK(of("requests.memory, divisor: 1Mi") == "2");
  CHECK(of("requests.ephemeral-storage") == "0");
  CHECK(of("limits.memory") == "4096");
  (*pod.mutable_spec()->mutable_resources()->mutable_limits())["memory"] = Quantity(7).ToMessage();
  CHECK(of("limits.memory") == "7");
  CHECK(From("resourceFieldRef: {resource: limits.cpu}") == "8");
  CHECK(of("cpu") == R"(error: variable "V": a variable cannot hold the resource "cpu")");
  CHECK(From("resourceFieldRef: {containerName: x, resource: limits.cpu}") ==
        R"(error: variable "V": the pod has no container "x")");
}

TEST_CASE_METHOD(ContainerRig, "an environment that no process could take is refused") {
  std::string doubling = "env:\n- {name: A, value: ab}\n";
  for (int i = 0; i < 64; ++i) doubling += "- {name: A, value: $(A)$(A)}\n";
  CHECK(absl::IsResourceExhausted(Resolve(doubling).status()));
  CHECK_THAT(MessageOf(Resolve("envFrom: [{secretRef: {name: binary}}]")),
             test::Contains(R"(variable "Z": holds a NUL)"));
}

}  // namespace
}  // namespace keelson::test
