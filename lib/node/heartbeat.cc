// SPDX-License-Identifier: Apache-2.0
#include "node/heartbeat.h"

#include <algorithm>

#include "base/strings.h"
#include "keelson/api/coordination/v1/types.pb.h"
#include "keelson/base/version.h"
#include "keelson/client/api.h"
#include "keelson/controller/conditions.h"
#include "keelson/controller/owner.h"
#include "keelson/meta/time.h"

namespace keelson::node {
namespace {

using coordination::v1::Lease;
using core::v1::Node;

constexpr char kLeaseNamespace[] = "kube-node-lease";
constexpr int kLeaseSeconds = 40;
constexpr absl::Duration kReportPeriod = absl::Minutes(5);

#if defined(__x86_64__)
constexpr char kArchitecture[] = "amd64";
#elif defined(__aarch64__)
constexpr char kArchitecture[] = "arm64";
#else
constexpr char kArchitecture[] = "unknown";
#endif

Node LabelledNode(const NodeOptions& options) {
  Node node;
  node.mutable_metadata()->set_name(options.name);
  auto& labels = *node.mutable_metadata()->mutable_labels();
  // A name may be longer than a label's value.
  if (options.name.size() <= 63) labels["kubernetes.io/hostname"] = options.name;
  labels["kubernetes.io/os"] = "linux";
  labels["kubernetes.io/arch"] = kArchitecture;
  for (const auto& [key, value] : options.labels) labels[key] = value;
  return node;
}

// The server taints a new node, and there may be no node lifecycle controller to take that off.
void SetNotReadyTaint(bool ready, Node& node) {
  static constexpr char kKey[] = "node.kubernetes.io/not-ready";
  auto& taints = *node.mutable_spec()->mutable_taints();
  const auto found = std::ranges::find_if(taints, [](const core::v1::Taint& taint) {
    return taint.key() == kKey && taint.effect() == "NoSchedule";
  });
  if (found != taints.end()) {
    if (ready) taints.erase(found);
  } else if (!ready) {
    core::v1::Taint& taint = *taints.Add();
    taint.set_key(kKey);
    taint.set_effect("NoSchedule");
  }
}

void SetNodeConditions(const absl::Status& health, absl::Time now, core::v1::NodeStatus& status) {
  const Observation up{"Ready", true, "KubeletReady", "the agent is ready"};
  const Observation down{"Ready", false, "KubeletNotReady",
                         Cat("the container runtime is down: ", health.message())};
  // The agent evicts nothing, so it never reports pressure.
  for (const Observation& seen :
       {Observation{"MemoryPressure", false, "KubeletHasSufficientMemory"},
        Observation{"DiskPressure", false, "KubeletHasNoDiskPressure"},
        Observation{"PIDPressure", false, "KubeletHasSufficientPID"}, health.ok() ? up : down}) {
    auto& conditions = *status.mutable_conditions();
    SetCondition(conditions, seen, now);
    *std::ranges::find(conditions, seen.type, &core::v1::NodeCondition::type)
         ->mutable_last_heartbeat_time() = MakeTime(now);
  }
}

void SetNodeAddresses(const NodeOptions& options, core::v1::NodeStatus& status) {
  const auto add = [&status](const char* type, const std::string& text) {
    core::v1::NodeAddress& address = *status.add_addresses();
    address.set_type(type);
    address.set_address(text);
  };
  status.clear_addresses();
  add("InternalIP", options.ip);
  // A server would dial the name first, and the API listens on the address alone.
  if (!options.api) add("Hostname", options.name);
  status.mutable_daemon_endpoints()->mutable_kubelet_endpoint()->set_port(
      options.api ? options.api->port : 0);
}

void SetNodeStatus(const Machine& machine, const absl::StatusOr<RuntimeInfo>& runtime, Node& node) {
  core::v1::NodeStatus& status = *node.mutable_status();
  for (const auto& [resource, amount] : machine.capacity()) {
    (*status.mutable_capacity())[resource] = amount.ToMessage();
  }
  *status.mutable_allocatable() = status.capacity();
  SetNodeAddresses(machine.options(), status);
  core::v1::NodeSystemInfo& system = *status.mutable_node_info();
  system.set_kubelet_version(std::string(kKubernetesVersion));
  system.set_operating_system("linux");
  system.set_architecture(kArchitecture);
  if (runtime.ok()) system.set_container_runtime_version(runtime->name + "://" + runtime->version);
  SetNodeConditions(runtime.status(), machine.cluster().Now(), status);
}

}  // namespace

absl::Status Heartbeat::Beat(const Context& ctx) {
  const absl::StatusOr<RuntimeInfo> runtime = machine_.RefreshInfo(ctx.WithTimeout(kPeriod));
  const absl::Time now = machine_.cluster().Now();
  // Once the Lease has lapsed, a controller may have marked the node Unknown.
  const bool lapsed = now - renewed_ >= absl::Seconds(kLeaseSeconds);
  const bool due = lapsed || now - reported_ >= kReportPeriod || runtime.ok() != reported_ready_;
  absl::Status status = due ? Register(ctx, runtime) : RenewLease(ctx);
  // The Lease goes when its Node does.
  if (!due && IsNotFound(status)) status = Register(ctx, runtime);
  if (status.ok()) renewed_ = now;
  return status;
}

Node Heartbeat::Reference() const {
  Node node;
  node.mutable_metadata()->set_name(machine_.options().name);
  // `kubectl describe node` looks for events under this UID, which is what a kubelet gives.
  node.mutable_metadata()->set_uid(machine_.options().name);
  return node;
}

absl::Status Heartbeat::Register(const Context& ctx, const absl::StatusOr<RuntimeInfo>& runtime) {
  const std::string& name = machine_.options().name;
  const absl::Time now = machine_.cluster().Now();
  const Api<Node> nodes(machine_.cluster().client);
  Node own = LabelledNode(machine_.options());
  // A creation takes the status too, which spares a write.
  if (reported_ == absl::InfinitePast()) SetNodeStatus(machine_, runtime, own);
  KEELSON_ASSIGN_OR_RETURN(const Node stored, nodes.Apply(ctx, std::move(own), {.force = true}));
  const auto set_status = [&](Node& node) {
    SetNodeStatus(machine_, runtime, node);
    return absl::OkStatus();
  };
  KEELSON_RETURN_IF_ERROR(nodes.ModifyStatus(ctx, name, set_status).status());
  const auto set_taint = [&](Node& node) {
    SetNotReadyTaint(runtime.ok(), node);
    return absl::OkStatus();
  };
  const absl::Status tainted = nodes.Modify(ctx, name, set_taint).status();
  // A cluster that keeps nodes from their own taints has a controller for them.
  if (!IsForbidden(tainted)) KEELSON_RETURN_IF_ERROR(tainted);
  KEELSON_RETURN_IF_ERROR(ApplyLease(ctx, stored));
  reported_ = now;
  reported_ready_ = runtime.ok();
  return absl::OkStatus();
}

absl::Status Heartbeat::RenewLease(const Context& ctx) {
  const std::string now = FormatRfc3339Micro(machine_.cluster().Now());
  const Value patch = Value::Map{{"spec", Value::Map{{"renewTime", now}}}};
  return Api<Lease>(machine_.cluster().client, kLeaseNamespace)
      .Patch(ctx, machine_.options().name, PatchType::kMerge, patch)
      .status();
}

absl::Status Heartbeat::ApplyLease(const Context& ctx, const Node& owner) {
  Lease lease;
  lease.mutable_metadata()->set_namespace_(kLeaseNamespace);
  lease.mutable_metadata()->set_name(machine_.options().name);
  KEELSON_RETURN_IF_ERROR(SetOwner(owner, lease));
  lease.mutable_spec()->set_holder_identity(machine_.options().name);
  lease.mutable_spec()->set_lease_duration_seconds(kLeaseSeconds);
  *lease.mutable_spec()->mutable_renew_time() = MakeMicroTime(machine_.cluster().Now());
  return Api<Lease>(machine_.cluster().client)
      .Apply(ctx, std::move(lease), {.force = true})
      .status();
}

}  // namespace keelson::node
