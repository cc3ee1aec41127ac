// SPDX-License-Identifier: Apache-2.0
#include "keelson/service/subsets.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "keelson/runtime/diff.h"
#include "service/hash_order.h"

namespace keelson {
namespace {

using core::v1::EndpointAddress;
using core::v1::EndpointPort;
using core::v1::EndpointSubset;

// Twice an address's rank among all addresses, plus one if it is ready.
using Member = std::uint32_t;
using Members = std::vector<Member>;
using PortList = std::vector<const EndpointPort*>;

Member RankOf(Member member) { return member / 2; }

// Of an address's two states, "not ready" sorts first, and so is the one that stays.
Members Distinct(Members members) {
  std::ranges::sort(members);
  const auto repeats = std::ranges::unique(members, {}, RankOf);
  members.erase(repeats.begin(), repeats.end());
  return members;
}

// What becomes of one port's sorted members on the two sides.
using SetOperation = Members (*)(Members a, const Members& b);

Members UniteMembers(Members a, const Members& b) {
  if (b.empty()) return a;
  a.insert(a.end(), b.begin(), b.end());
  return Distinct(std::move(a));
}

Members IntersectMembers(Members a, const Members& b) {
  Members both;
  std::ranges::set_intersection(a, b, std::back_inserter(both), {}, RankOf, RankOf);
  std::ranges::set_intersection(b, a, std::back_inserter(both), {}, RankOf, RankOf);
  return Distinct(std::move(both));
}

Members SubtractMembers(Members a, const Members& b) {
  std::erase_if(
      a, [&](Member member) { return std::ranges::binary_search(b, RankOf(member), {}, RankOf); });
  return a;
}

// The subsets of two operands, with their addresses turned into numbers. Points into both.
class SubsetTable {
 public:
  SubsetTable(const EndpointSubsets& a, const EndpointSubsets& b) : first_of_b_(a.size()) {
    for (const EndpointSubset& subset : a) subsets_.push_back(&subset);
    for (const EndpointSubset& subset : b) subsets_.push_back(&subset);
    RankAddresses();
  }

  EndpointSubsets Combine(SetOperation operation) const {
    absl::flat_hash_map<Members, PortList> shared;
    for (const auto& [places, ports] : PortsByPlaces()) {
      const auto split = std::ranges::lower_bound(places, first_of_b_);
      Members members = operation(Gather({places.begin(), split}), Gather({split, places.end()}));
      if (members.empty()) continue;
      PortList& all = shared[std::move(members)];
      all.insert(all.end(), ports.begin(), ports.end());
    }
    EndpointSubsets result;
    for (const auto& [members, ports] : shared) Fill(*result.Add(), members, ports);
    service::SortByHash(result);
    return result;
  }

 private:
  using Places = std::vector<int>;  // Rising indexes into `subsets_`.

  void RankAddresses() {
    struct Occurrence {
      std::tuple<std::string_view, std::string_view, std::size_t> key;  // IP, uid, input order.
      const EndpointAddress* address;
      int place;
      bool ready;
    };
    std::vector<Occurrence> all;
    for (int place = 0; place < std::ssize(subsets_); ++place) {
      const EndpointSubset& subset = *subsets_[place];
      for (const bool ready : {true, false}) {
        for (const auto& address : ready ? subset.addresses() : subset.not_ready_addresses()) {
          all.push_back(
              {{address.ip(), address.target_ref().uid(), all.size()}, &address, place, ready});
        }
      }
    }
    std::ranges::sort(all, {}, &Occurrence::key);
    members_.resize(subsets_.size());
    for (const Occurrence& at : all) {
      if (addresses_.empty() || addresses_.back()->ip() != at.address->ip() ||
          addresses_.back()->target_ref().uid() != at.address->target_ref().uid()) {
        addresses_.push_back(at.address);
      }
      members_[at.place].push_back(2 * (addresses_.size() - 1) + at.ready);
    }
  }

  // Ports that are listed in the same places have the same members, so that addresses × ports need
  // not be spelled out.
  absl::flat_hash_map<Places, PortList> PortsByPlaces() const {
    using Identity = std::tuple<std::string_view, int, std::string_view, bool, std::string_view>;
    absl::flat_hash_map<Identity, std::pair<const EndpointPort*, Places>> seen;
    const auto note = [&](const EndpointPort& port, int place) {
      auto& [first, places] = seen[Identity(port.name(), port.port(), port.protocol(),
                                            port.has_app_protocol(), port.app_protocol())];
      if (places.empty()) first = &port;
      if (places.empty() || places.back() != place) places.push_back(place);
    };
    for (int i = 0; i < std::ssize(subsets_); ++i) {
      if (subsets_[i]->ports().empty()) note(EndpointPort::default_instance(), i);
      for (const EndpointPort& port : subsets_[i]->ports()) note(port, i);
    }
    absl::flat_hash_map<Places, PortList> grouped;
    for (auto& [identity, use] : seen) grouped[std::move(use.second)].push_back(use.first);
    return grouped;
  }

  Members Gather(std::span<const int> places) const {
    Members all;
    for (const int i : places) all.insert(all.end(), members_[i].begin(), members_[i].end());
    return Distinct(std::move(all));
  }

  void Fill(EndpointSubset& subset, const Members& members, const PortList& ports) const {
    for (const Member member : members) {
      *(member % 2 == 1 ? subset.add_addresses() : subset.add_not_ready_addresses()) =
          *addresses_[RankOf(member)];
    }
    for (const EndpointPort* port : ports) {
      if (port->port() > 0) *subset.add_ports() = *port;
    }
  }

  const int first_of_b_;
  std::vector<const EndpointSubset*> subsets_;
  std::vector<Members> members_;                   // Of each subset.
  std::vector<const EndpointAddress*> addresses_;  // By rank.
};

}  // namespace

EndpointSubsets RepackSubsets(const EndpointSubsets& subsets) { return UniteSubsets(subsets, {}); }

bool EqualSubsets(const EndpointSubsets& a, const EndpointSubsets& b) {
  return std::ranges::equal(RepackSubsets(a), RepackSubsets(b),
                            [](const auto& x, const auto& y) { return Equal(x, y); });
}

EndpointSubsets UniteSubsets(const EndpointSubsets& a, const EndpointSubsets& b) {
  return SubsetTable(a, b).Combine(UniteMembers);
}

EndpointSubsets IntersectSubsets(const EndpointSubsets& a, const EndpointSubsets& b) {
  return SubsetTable(a, b).Combine(IntersectMembers);
}

EndpointSubsets SubtractSubsets(const EndpointSubsets& a, const EndpointSubsets& b) {
  return SubsetTable(a, b).Combine(SubtractMembers);
}

}  // namespace keelson
