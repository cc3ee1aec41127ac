// SPDX-License-Identifier: Apache-2.0
//
// Times the subset functions at 10,000 and 100,000 addresses. Ten times the addresses cost 12.5
// times as much under n log n, and 100 times under n squared.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "keelson/meta/ip.h"
#include "keelson/service/subsets.h"

namespace {

using keelson::EndpointSubsets;

struct SubsetShape {
  const char* name;
  int addresses_per_subset;
  int ports_per_subset;
  int port_choices;  // How many different lists of ports the subsets have.
};

// Addresses number `first` and up, shuffled; every tenth is not ready.
EndpointSubsets MakeSubsets(const SubsetShape& shape, int first, int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  std::shuffle(numbers.begin(), numbers.end(), std::mt19937(1));
  const keelson::IpNetwork network = *keelson::IpNetwork::Parse("10.0.0.0/8");
  EndpointSubsets subsets;
  for (int i = 0; i < count; ++i) {
    const int number = numbers[i];
    if (i % shape.addresses_per_subset == 0) {
      auto& fresh = *subsets.Add();
      for (int p = 0; p < shape.ports_per_subset; ++p) {
        auto& port = *fresh.add_ports();
        port.set_name("p" + std::to_string(p));
        port.set_port(1 + p + number % shape.port_choices);
        port.set_protocol("TCP");
      }
    }
    auto& subset = *subsets.rbegin();
    auto& address = *(number % 10 == 0 ? subset.add_not_ready_addresses() : subset.add_addresses());
    address.set_ip(network.At(number).ToString());
    address.mutable_target_ref()->set_uid(std::to_string(number));
  }
  return subsets;
}

using SubsetWork = std::function<void(const EndpointSubsets&, const EndpointSubsets&)>;

// The best of three, in milliseconds, on operands that share half of their addresses.
double TimeSubsetWork(const SubsetShape& shape, int count, const SubsetWork& work) {
  const EndpointSubsets a = MakeSubsets(shape, 0, count);
  const EndpointSubsets b = MakeSubsets(shape, count / 2, count);
  std::chrono::duration<double, std::milli> best = std::chrono::hours(1);
  for (int run = 0; run < 3; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work(a, b);
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count();
}

}  // namespace

int main() {
  const SubsetShape shapes[] = {{"one subset, 3 ports", 100'000, 3, 1},
                                {"one subset, 1,000 ports", 100'000, 1000, 1},
                                {"a subset a pod, 3 ports", 1, 3, 1},
                                {"a subset a pod, 100 ports", 1, 1, 100},
                                {"a subset a pod, 65,000 ports", 1, 1, 65'000}};
  const std::pair<const char*, SubsetWork> operations[] = {
      {"repack", [](const auto& a, const auto&) { keelson::RepackSubsets(a); }},
      {"equal", [](const auto& a, const auto&) { keelson::EqualSubsets(a, a); }},
      {"unite", keelson::UniteSubsets},
      {"intersect", keelson::IntersectSubsets},
      {"subtract", keelson::SubtractSubsets}};
  std::printf("%-30s %-10s %12s %12s %7s\n", "shape", "operation", "10,000", "100,000", "ratio");
  for (const SubsetShape& shape : shapes) {
    for (const auto& [name, work] : operations) {
      const double small = TimeSubsetWork(shape, 10'000, work);
      const double large = TimeSubsetWork(shape, 100'000, work);
      std::printf("%-30s %-10s %9.1f ms %9.1f ms %7.1f\n", shape.name, name, small, large,
                  large / small);
    }
  }
}
