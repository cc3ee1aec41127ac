// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <set>
#include <utility>

#include "base/strings.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/api/core/v1/service.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/legacy/flat.pb.h"
#include "keelson/legacy/scheme.h"
#include "keelson/meta/errors.h"
#include "keelson/patch/view.h"
#include "legacy/types/differences.h"

namespace keelson::legacy {
namespace {

absl::StatusOr<Object> MergeHistorical(const Object& stored, Object sent) {
  // No two kinds share one of these paths.
  static const auto* const kOptions = new ViewMergeOptions{
      .list_keys = {{"spec.ports", {"name"}}, {"status.containerStatuses", {"name"}}},
      .dissolved = {"spec.containers.securityContext",
                    "spec.template.spec.containers.securityContext"}};
  return MergeFromView(LegacyScheme(), stored, std::move(sent), *kOptions);
}

// A phase that the flat versions do not know is shown as it is, but cannot be read back.
absl::StatusOr<Object> MergeAroundPhase(core::v1::Pod stored, Object sent) {
  const std::string phase = std::exchange(*stored.mutable_status()->mutable_phase(), "");
  flat::PodState& state = *sent.As<flat::Pod>().mutable_current_state();
  const bool echoed = state.status() == phase;
  if (echoed) state.clear_status();
  KEELSON_ASSIGN_OR_RETURN(Object merged, MergeHistorical(std::move(stored), std::move(sent)));
  if (echoed) merged.As<core::v1::Pod>().mutable_status()->set_phase(phase);
  return merged;
}

template <typename List>
void ReplaceAddresses(List& addresses, const std::string& ip) {
  addresses.Clear();
  if (!ip.empty()) addresses.Add()->set_ip(ip);
}

absl::StatusOr<Object> UpdatePodFromView(const Object& stored, Object sent) {
  const core::v1::Pod& old = stored.As<core::v1::Pod>();
  const bool odd_phase = sent.TryAs<flat::Pod>() != nullptr &&
                         std::ranges::count(kPodPhases, old.status().phase(), &Spelling::v1) == 0;
  KEELSON_ASSIGN_OR_RETURN(Object merged, odd_phase ? MergeAroundPhase(old, std::move(sent))
                                                    : MergeHistorical(stored, std::move(sent)));
  core::v1::PodStatus& status = *merged.As<core::v1::Pod>().mutable_status();
  if (status.host_ip() != old.status().host_ip()) {
    ReplaceAddresses(*status.mutable_host_ips(), status.host_ip());
  }
  if (status.pod_ip() != old.status().pod_ip()) {
    ReplaceAddresses(*status.mutable_pod_ips(), status.pod_ip());
  }
  return merged;
}

// `publicIPs` shows the balancer's addresses too, which the client did not ask for.
void DropBalancerAddresses(const core::v1::Service& stored, core::v1::Service& merged) {
  std::set<std::string_view> shown;
  for (const core::v1::LoadBalancerIngress& ingress : stored.status().load_balancer().ingress()) {
    shown.insert(ingress.ip().empty() ? ingress.hostname() : ingress.ip());
  }
  for (const std::string& address : stored.spec().external_ips()) shown.erase(address);
  auto& addresses = *merged.mutable_spec()->mutable_external_ips();
  addresses.erase(
      std::remove_if(addresses.begin(), addresses.end(),
                     [&](const std::string& address) { return shown.contains(address); }),
      addresses.end());
}

}  // namespace

absl::StatusOr<Object> UpdateFromView(const Object& stored, Object sent) {
  const Kind* kind = sent.gvk().group.empty() ? KindIn("v1", sent.gvk().kind) : nullptr;
  if (kind == nullptr || kind->gvk != stored.gvk()) {
    return BadRequestError(Cat(sent.gvk().ToString(), " cannot replace ", stored.gvk().ToString()));
  }
  if (sent.gvk() == stored.gvk()) return sent;
  if (stored.TryAs<core::v1::Pod>() != nullptr) return UpdatePodFromView(stored, std::move(sent));
  KEELSON_ASSIGN_OR_RETURN(Object merged, MergeHistorical(stored, std::move(sent)));
  if (const auto* service = stored.TryAs<core::v1::Service>()) {
    DropBalancerAddresses(*service, merged.As<core::v1::Service>());
  }
  return merged;
}

}  // namespace keelson::legacy
