// SPDX-License-Identifier: Apache-2.0
//
// The resources that carry traffic, of the core, discovery and networking groups.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "resources/catalog.h"

namespace keelson::resources {

absl::Status AddEndpoints(Catalog& catalog);
// After the IPAddresses and the ServiceCIDRs.
absl::Status AddServices(Catalog& catalog);

// Each warns of text that is valid but not canonical, which programs may read differently.
void WarnOfOddAddress(const rest::Call& call, const FieldPath& path, std::string_view text);
void WarnOfOddBlock(const rest::Call& call, const FieldPath& path, std::string_view text);

template <typename T>
void WarnOfBalancer(const T& object, const T* /*old*/, const rest::Call& call) {
  const auto& all = object.status().load_balancer().ingress();
  for (int i = 0; i < all.size(); ++i) {
    WarnOfOddAddress(call, FieldPath("status.loadBalancer.ingress") / i, all[i].ip());
  }
}

// A cell of the first `shown` items, and a count of the rest: "a,b,c + 2 more...".
class ShortList {
 public:
  explicit ShortList(int shown) : shown_(shown) {}

  bool full() const { return count_ >= shown_; }
  void Add(std::string_view item);
  // Counts items that a full list would not show.
  void Skip(int count) { count_ += count; }
  std::string Or(std::string_view nothing) const;

 private:
  int shown_;
  std::int64_t count_ = 0;
  std::string text_;
};

// The addresses, or else the host names, in a load balancer's status: sorted, without repeats.
template <typename Status>
std::vector<std::string> BalancerAddresses(const Status& status) {
  std::set<std::string> all;
  for (const auto& ingress : status.load_balancer().ingress()) {
    all.insert(ingress.ip().empty() ? ingress.hostname() : ingress.ip());
  }
  all.erase("");
  return {all.begin(), all.end()};
}

}  // namespace keelson::resources
