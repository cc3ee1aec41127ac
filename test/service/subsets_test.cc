// SPDX-License-Identifier: Apache-2.0
#include "keelson/service/subsets.h"

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "messages.h"

namespace keelson::test {
namespace {

using core::v1::EndpointSubset;
using Texts = std::vector<std::string>;

// "A/2 ~B;80 443" has the address A with the uid 2, B that is not ready, and two ports.
EndpointSubsets Sketch(const Texts& sketches) {
  EndpointSubsets subsets;
  for (const std::string& sketch : sketches) {
    EndpointSubset& subset = *subsets.Add();
    const Texts halves = absl::StrSplit(sketch, ';');
    for (const absl::string_view word : absl::StrSplit(halves[0], ' ', absl::SkipEmpty())) {
      const bool ready = word[0] != '~';
      const Texts parts = absl::StrSplit(word.substr(ready ? 0 : 1), '/');
      auto& address = *(ready ? subset.add_addresses() : subset.add_not_ready_addresses());
      address.set_ip(parts[0]);
      if (parts.size() > 1) address.mutable_target_ref()->set_uid(parts[1]);
    }
    for (const absl::string_view word : absl::StrSplit(halves[1], ' ', absl::SkipEmpty())) {
      auto& port = *subset.add_ports();
      port.set_port(std::stoi(std::string(word)));
      port.set_protocol("TCP");
    }
  }
  return subsets;
}

std::string NameOfAddress(const core::v1::EndpointAddress& address) {
  return address.ip() + (address.has_target_ref() ? "/" + address.target_ref().uid() : "");
}

// The reverse, without the order that comes from hashes.
std::multiset<std::string> SketchesOf(const EndpointSubsets& subsets) {
  std::multiset<std::string> sketches;
  for (const EndpointSubset& subset : subsets) {
    Texts addresses;
    for (const auto& at : subset.addresses()) addresses.push_back(NameOfAddress(at));
    for (const auto& at : subset.not_ready_addresses())
      addresses.push_back("~" + NameOfAddress(at));
    std::multiset<int> ports;
    for (const auto& port : subset.ports()) ports.insert(port.port());
    sketches.insert(absl::StrJoin(addresses, " ") + ";" + absl::StrJoin(ports, " "));
  }
  return sketches;
}

Texts InOrder(const EndpointSubsets& subsets) {
  Texts all;
  for (const EndpointSubset& subset : subsets) all.push_back(ToJson(subset));
  return all;
}

// The plain model: whether each address and port is ready.
using PairSet = std::map<std::pair<std::string, int>, bool>;

PairSet PairsOf(const EndpointSubsets& subsets) {
  PairSet pairs;
  for (const EndpointSubset& subset : subsets) {
    for (const auto& port : subset.ports()) {
      for (const auto& at : subset.addresses())
        pairs.insert({{NameOfAddress(at), port.port()}, true});
      for (const auto& at : subset.not_ready_addresses()) {
        pairs[{NameOfAddress(at), port.port()}] = false;
      }
    }
  }
  return pairs;
}

EndpointSubsets RandomSubsets(std::mt19937& random) {
  Texts sketches(random() % 6);
  for (std::string& sketch : sketches) {
    for (auto n = random() % 5; n > 0; --n) {
      sketch += random() % 4 == 0 ? " ~" : " ";
      sketch += random() % 4 == 0 ? "fd00::" : "10.1.0.";
      absl::StrAppend(&sketch, 8 + random() % 4);
      if (random() % 4 == 0) absl::StrAppend(&sketch, "/", random() % 2);
    }
    sketch += ";";
    for (auto n = 1 + random() % 3; n > 0; --n) absl::StrAppend(&sketch, " ", 80 + random() % 4);
  }
  return Sketch(sketches);
}

EndpointSubsets Shuffled(EndpointSubsets subsets, std::mt19937& random) {
  const auto shuffle = [&](auto* list) { std::shuffle(list->begin(), list->end(), random); };
  shuffle(&subsets);
  for (EndpointSubset& subset : subsets) {
    shuffle(subset.mutable_addresses());
    shuffle(subset.mutable_not_ready_addresses());
    shuffle(subset.mutable_ports());
  }
  return subsets;
}

TEST_CASE("repacking groups the ports that have the same addresses") {
  const std::pair<Texts, std::multiset<std::string>> examples[] = {
      {{"A;80", "B;80", "A;443", "B;443"}, {"A B;80 443"}},
      {{"A;80 443", "B;80"}, {"A B;80", "A;443"}},
      {{"A;80 443", "~A;80"}, {"~A;80", "A;443"}},
      {{"~A;80", "A;80 443"}, {"~A;80", "A;443"}},
      {{"A/2;80", "A/1;80", "A/2;80"}, {"A/1 A/2;80"}},
      {{"A/1 A;80"}, {"A A/1;80"}},
      {{"10.1.0.8;", "10.1.0.11;"}, {"10.1.0.11 10.1.0.8;"}},
      {{"A;", "A;80", ";443"}, {"A;80"}},
      {{"A;0 80", "B;0"}, {"A;80", "A B;"}},
      {{}, {}}};
  for (const auto& [input, output] : examples) {
    CAPTURE(input);
    CHECK(SketchesOf(RepackSubsets(Sketch(input))) == output);
  }
}

TEST_CASE("ports come in the order of Kubernetes' hashes, and differ by any field") {
  auto endpoints = MessageFrom<core::v1::Endpoints>(R"(
    subsets:
    - addresses: [{ip: 10.1.0.1}]
      ports: [{name: http, port: 80, protocol: TCP}, {name: https, port: 443, protocol: TCP},
              {name: dns, port: 53, protocol: UDP}, {name: metrics, port: 9090, protocol: TCP},
              {name: admin, port: 8081, protocol: TCP}])");
  const EndpointSubsets packed = RepackSubsets(endpoints.subsets());
  Texts names;
  for (const auto& port : packed[0].ports()) names.push_back(port.name());
  CHECK(names == Texts{"admin", "dns", "metrics", "https", "http"});

  EndpointSubset& twin = *endpoints.add_subsets() = packed[0];
  twin.mutable_ports(0)->set_app_protocol("");
  twin.mutable_ports(1)->set_protocol("TCP");
  twin.mutable_ports(2)->set_name("other");
  CHECK(RepackSubsets(endpoints.subsets())[0].ports_size() == 8);
}

TEST_CASE("an address's first occurrence supplies its other fields, which count for equality") {
  EndpointSubsets subsets = Sketch({"A;80", "A;443"});
  subsets[1].mutable_addresses(0)->set_hostname("second");
  CHECK(EqualSubsets(subsets, Sketch({"A;443 80"})));
  subsets[0].mutable_addresses(0)->set_hostname("first");
  CHECK(RepackSubsets(subsets)[0].addresses(0).hostname() == "first");
  CHECK_FALSE(EqualSubsets(subsets, Sketch({"A;443 80"})));
}

TEST_CASE("repacking keeps the set, ignores order and is idempotent; so are the other forms") {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const EndpointSubsets input = RandomSubsets(random);
    const EndpointSubsets packed = RepackSubsets(input);
    const Texts canonical = InOrder(packed);
    CAPTURE(InOrder(input));
    REQUIRE(PairsOf(packed) == PairsOf(input));
    REQUIRE(InOrder(RepackSubsets(packed)) == canonical);
    REQUIRE(InOrder(RepackSubsets(Shuffled(input, random))) == canonical);
    REQUIRE(ExpandSubsets(input).size() == PairsOf(input).size());
    REQUIRE(InOrder(PackSubsets(ExpandSubsets(input))) == canonical);
    REQUIRE(InOrder(SubsetsFromSlices(Ok(SubsetsToSlices(input, 2)))) == canonical);
  }
}

TEST_CASE("union, intersection, difference and equality agree with a plain set") {
  std::mt19937 random(2);
  for (int round = 0; round < 200; ++round) {
    const EndpointSubsets a = RandomSubsets(random);
    const EndpointSubsets b = RandomSubsets(random);
    CAPTURE(InOrder(a), InOrder(b));
    PairSet either = PairsOf(b);
    PairSet both;
    PairSet only_a;
    for (const auto& [pair, ready] : PairsOf(a)) {
      const auto [at, added] = either.emplace(pair, ready);
      at->second = at->second && ready;
      (added ? only_a : both).insert(*at);
    }
    REQUIRE(PairsOf(UniteSubsets(a, b)) == either);
    REQUIRE(PairsOf(IntersectSubsets(a, b)) == both);
    REQUIRE(PairsOf(SubtractSubsets(a, b)) == only_a);
    REQUIRE(EqualSubsets(a, b) == (PairsOf(a) == PairsOf(b)));
    REQUIRE(EqualSubsets(a, Shuffled(a, random)));
  }
}

TEST_CASE("a flat list holds the ready backends of one port name") {
  EndpointSubsets subsets =
      Sketch({"10.1.0.2/1 10.1.0.2/2 fd00::1 ~10.1.0.3 /3;80 0", "10.1.0.4;81"});
  subsets[1].mutable_ports(0)->set_name("admin");
  const Texts flat{"10.1.0.2:80", "[fd00::1]:80"};
  CHECK(SubsetsToHostPorts(subsets) == flat);
  CHECK(SubsetsToHostPorts(subsets, "admin") == Texts{"10.1.0.4:81"});
  CHECK(EqualSubsets(Ok(SubsetsFromHostPorts(flat)), Sketch({"10.1.0.2 fd00::1;80"})));
  CHECK(SubsetsToHostPorts(Ok(SubsetsFromHostPorts(flat, "dns", "UDP")), "dns") == flat);

  for (const char* bad : {"", "10.1.0.2", "10.1.0.2:", "10.1.0.2:0", "10.1.0.2:65536", "web:80",
                          "10.1.0.2:-1", "10.1.0.2:8x", "fd00::1:80", "[10.1.0.2]:80", "[:80"}) {
    CHECK_THAT(MessageOf(SubsetsFromHostPorts(Texts{bad})),
               Catch::Matchers::StartsWith(absl::StrCat("error: \"", bad, "\" is not")));
  }
}

TEST_CASE("slices hold one family each, up to the limit") {
  const auto slices = Ok(SubsetsToSlices(Sketch({"10.1.0.1 fd00::1 10.1.0.2 ~10.1.0.3;80"}), 2));
  Texts shapes;
  for (const auto& slice : slices) {
    shapes.push_back(absl::StrCat(slice.address_type(), " ", slice.endpoints_size()));
  }
  CHECK(shapes == Texts{"IPv4 2", "IPv6 1", "IPv4 1"});
  CHECK(MessageOf(SubsetsToSlices(Sketch({"A;80"}))) == "error: \"A\" is not an IP address");
  CHECK(absl::IsInvalidArgument(SubsetsToSlices({}, 0).status()));
}

TEST_CASE("an endpoint of a slice is ready unless it says otherwise, and gone when terminating") {
  const std::vector slices{MessageFrom<discovery::v1::EndpointSlice>(R"(
        addressType: IPv4
        ports: [{port: 80}]
        endpoints: [{addresses: [A, X]}, {addresses: [B], conditions: {ready: false}},
                    {addresses: [C], conditions: {ready: false, terminating: true}}, {}])"),
                           MessageFrom<discovery::v1::EndpointSlice>(
                               "{addressType: FQDN, endpoints: [{addresses: [a.example]}]}")};
  CHECK(EqualSubsets(SubsetsFromSlices(slices), Sketch({"A ~B;80"})));
}

}  // namespace
}  // namespace keelson::test
