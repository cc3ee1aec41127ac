// SPDX-License-Identifier: Apache-2.0
#include "keelson/proxy/balancer.h"

#include <algorithm>

#include "base/random.h"
#include "base/strings.h"

namespace keelson::proxy {
namespace {

void KeepUsableSorted(std::vector<IpPort>& backends) {
  std::erase_if(backends, [](const IpPort& at) { return at.port == 0 || at.ip.is_unspecified(); });
  std::ranges::sort(backends);
  backends.erase(std::unique(backends.begin(), backends.end()), backends.end());
}

}  // namespace

std::string PortKey::ToString() const {
  return Cat(service.ToString(), name.empty() ? "" : ":", name);
}

void Balancer::Rotation::Replace(std::vector<IpPort> backends) {
  if (backends == sorted) return;
  order = sorted = std::move(backends);
  // Otherwise every proxier would send its first client to the same backend.
  for (std::size_t left = order.size(); left > 1; --left) {
    std::swap(order[left - 1], order[RandomBelow(left)]);
  }
  cursor = 0;
  absl::erase_if(records, [this](const auto& record) {
    return !std::ranges::binary_search(sorted, record.second.backend);
  });
}

IpPort Balancer::Rotation::Next(std::span<const IpPort> failed) {
  for (std::size_t passed = 0;; ++passed) {
    const IpPort backend = order[cursor];
    cursor = (cursor + 1) % order.size();
    if (passed == order.size() || std::ranges::count(failed, backend) == 0) return backend;
  }
}

Balancer::Balancer(BalancerOptions options)
    : clock_(std::move(options.clock)), max_records_(options.max_records) {}

void Balancer::SetBackends(const ObjectKey& service, Backends backends) {
  for (auto& [name, list] : backends) KeepUsableSorted(list);
  const std::lock_guard lock(mutex_);
  Entry& entry = services_[service];
  std::erase_if(entry.ports, [&](const auto& port) { return !backends.contains(port.first); });
  for (auto& [name, list] : backends) entry.ports[name].Replace(std::move(list));
  if (entry.ports.empty() && entry.ttl <= absl::ZeroDuration()) services_.erase(service);
}

void Balancer::SetAffinity(const ObjectKey& service, absl::Duration ttl) {
  const std::lock_guard lock(mutex_);
  Entry& entry = services_[service];
  entry.ttl = ttl;
  if (ttl > absl::ZeroDuration()) return;
  for (auto& [name, rotation] : entry.ports) rotation.records.clear();
  if (entry.ports.empty()) services_.erase(service);
}

absl::StatusOr<IpPort> Balancer::Pick(const PortKey& key, const IpAddress& client,
                                      std::span<const IpPort> failed) {
  const absl::Time now = clock_->Now();
  const std::lock_guard lock(mutex_);
  const auto found = services_.find(key.service);
  if (found == services_.end() || !found->second.ports.contains(key.name)) {
    return absl::NotFoundError(Cat("service port ", Quote(key.ToString()), " is unknown"));
  }
  const absl::Duration ttl = found->second.ttl;
  Rotation& rotation = found->second.ports.at(key.name);
  if (rotation.order.empty()) {
    return absl::UnavailableError(Cat("service port ", Quote(key.ToString()), " has no backend"));
  }
  if (ttl <= absl::ZeroDuration()) return rotation.Next(failed);

  const auto record = rotation.records.find(client);
  const bool recorded = record != rotation.records.end();
  const bool holds = recorded && failed.empty() && now - record->second.used < ttl;
  const IpPort backend = holds ? record->second.backend : rotation.Next(failed);
  if (recorded || rotation.records.size() < max_records_) rotation.records[client] = {backend, now};
  return backend;
}

bool Balancer::Has(const PortKey& key, const IpPort& backend) const {
  const std::lock_guard lock(mutex_);
  const auto found = services_.find(key.service);
  return found != services_.end() && found->second.ports.contains(key.name) &&
         std::ranges::binary_search(found->second.ports.at(key.name).sorted, backend);
}

std::size_t Balancer::Purge() {
  const absl::Time now = clock_->Now();
  const std::lock_guard lock(mutex_);
  std::size_t purged = 0;
  for (auto& [service, entry] : services_) {
    const absl::Time horizon = now - entry.ttl;
    for (auto& [name, rotation] : entry.ports) {
      purged += absl::erase_if(rotation.records,
                               [&](const auto& record) { return record.second.used <= horizon; });
    }
  }
  return purged;
}

}  // namespace keelson::proxy
