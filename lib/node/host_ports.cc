// SPDX-License-Identifier: Apache-2.0
#include "node/host_ports.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "keelson/api/core/pod.h"
#include "keelson/meta/time.h"
#include "keelson/service/host_ports.h"

namespace keelson::node {

std::vector<PortMapping> PortMappingsOf(const PodSpec& spec) {
  std::vector<PortMapping> mappings;
  for (const core::v1::ContainerPort& port : HostPortsOf(spec)) {
    mappings.push_back({.protocol = port.protocol().empty() ? "TCP" : port.protocol(),
                        .host_ip = port.host_ip() == "0.0.0.0" ? "" : port.host_ip(),
                        .host_port = port.host_port(),
                        .container_port = port.container_port()});
  }
  return mappings;
}

void HostPortLedger::Note(const Pod& pod) {
  std::vector<core::v1::ContainerPort> ports = HostPortsOf(pod.spec());
  if (ports.empty()) return;
  const meta::v1::ObjectMeta& metadata = pod.metadata();
  if (api::HasFinished(pod.status())) return Forget(metadata.uid());
  const std::lock_guard lock(mutex_);
  entries_.try_emplace(metadata.uid(), Entry{.started = !IsUnset(pod.status().start_time()),
                                             .created = ToTime(metadata.creation_timestamp()),
                                             .pod = {metadata.namespace_(), metadata.name()},
                                             .ports = std::move(ports)});
}

void HostPortLedger::Forget(const std::string& uid) {
  const std::lock_guard lock(mutex_);
  entries_.erase(uid);
}

bool HostPortLedger::IsRejected(const std::string& uid) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(uid);
  if (found == entries_.end()) return false;
  if (found->second.verdict == Verdict::kNone) DecideAll();
  return found->second.verdict == Verdict::kRejected;
}

void HostPortLedger::DecideAll() {
  std::vector<Entry*> batch;
  for (auto& [uid, entry] : entries_) {
    if (entry.verdict == Verdict::kNone) batch.push_back(&entry);
  }
  std::ranges::sort(batch, {}, [](const Entry* entry) {
    return std::tuple(!entry->started, entry->created, std::string_view(entry->pod.namespace_),
                      std::string_view(entry->pod.name));
  });
  for (Entry* entry : batch) {
    const bool taken = std::ranges::any_of(
        entry->ports, [this](const core::v1::ContainerPort& port) { return IsTaken(port); });
    entry->verdict = taken ? Verdict::kRejected : Verdict::kAdmitted;
  }
}

bool HostPortLedger::IsTaken(const core::v1::ContainerPort& port) const {
  for (const auto& [uid, entry] : entries_) {
    if (entry.verdict != Verdict::kAdmitted) continue;
    for (const core::v1::ContainerPort& held : entry.ports) {
      if (HostPortsConflict(held, port)) return true;
    }
  }
  return false;
}

}  // namespace keelson::node
