// SPDX-License-Identifier: Apache-2.0
#include "controllers/endpoints/slice_plan.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/btree_map.h"
#include "base/strings.h"
#include "controllers/service_sync.h"
#include "keelson/runtime/diff.h"

namespace keelson::controllers {
namespace {

using discovery::v1::Endpoint;
using discovery::v1::EndpointSlice;

// The family and the ports, in whatever order those are listed.
std::set<std::string> ShapeOf(const EndpointSlice& slice) {
  std::set<std::string> shape{slice.address_type()};
  for (const auto& port : slice.ports()) {
    shape.insert(
        Cat(port.name(), " ", port.port(), " ", port.protocol(), " ", port.app_protocol()));
  }
  return shape;
}

// Shares the endpoints of one wanted slice out among real ones.
class SliceFiller {
 public:
  SliceFiller(const EndpointSlice& wanted, int limit) : wanted_(wanted), limit_(limit) {
    for (const Endpoint& endpoint : wanted.endpoints()) unplaced_[IdentityOf(endpoint)] = &endpoint;
  }

  // Leaves in `slice` what belongs there. False: it has no use as it is.
  bool Keep(const EndpointSlice& slice) {
    Draft draft{&slice, {}, !SameEntries(slice.metadata().labels(), wanted_.metadata().labels())};
    for (const Endpoint& endpoint : slice.endpoints()) {
      const auto found = unplaced_.find(IdentityOf(endpoint));
      if (found == unplaced_.end() || RoomIn(draft) == 0) {
        draft.changed = true;
        continue;
      }
      draft.changed = draft.changed || !Equal(endpoint, *found->second);
      draft.endpoints.push_back(found->second);
      unplaced_.erase(found);
    }
    const bool placeholder = wanted_.endpoints().empty() && drafts_.empty();
    if (draft.endpoints.empty() && !placeholder) return false;
    drafts_.push_back(std::move(draft));
    return true;
  }

  // Places the rest: in slices that are written anyway, then in one that has room for all, then in
  // further ones, for which those that `plan` would remove are used first.
  void Finish(SlicePlan& plan) {
    for (Draft& draft : drafts_) {
      if (draft.changed) Fill(draft);
    }
    for (Draft& draft : drafts_) {
      if (!unplaced_.empty() && RoomIn(draft) >= std::ssize(unplaced_)) Fill(draft);
    }
    while (!unplaced_.empty() || drafts_.empty()) Fill(drafts_.emplace_back(Recycle(plan.remove)));
    for (const Draft& draft : drafts_) {
      if (draft.changed) plan.write.push_back(Render(draft));
    }
  }

 private:
  struct Draft {
    const EndpointSlice* old = nullptr;
    std::vector<const Endpoint*> endpoints;
    bool changed = false;
  };
  using Identity = std::pair<std::string_view, std::string_view>;

  static Identity IdentityOf(const Endpoint& endpoint) {
    if (endpoint.addresses().empty()) return {};
    return {endpoint.addresses(0), endpoint.target_ref().uid()};
  }

  std::ptrdiff_t RoomIn(const Draft& draft) const { return limit_ - std::ssize(draft.endpoints); }

  void Fill(Draft& draft) {
    draft.changed = true;
    for (; !unplaced_.empty() && RoomIn(draft) > 0; unplaced_.erase(unplaced_.begin())) {
      draft.endpoints.push_back(unplaced_.begin()->second);
    }
  }

  Draft Recycle(SharedList<EndpointSlice>& spare) const {
    const auto found = std::ranges::find_if(
        spare, [&](const auto& slice) { return slice->address_type() == wanted_.address_type(); });
    if (found == spare.end()) return {};
    Draft draft{.old = found->get()};
    spare.erase(found);
    return draft;
  }

  EndpointSlice Render(const Draft& draft) const {
    EndpointSlice slice;
    *slice.mutable_metadata() = (draft.old != nullptr ? *draft.old : wanted_).metadata();
    *slice.mutable_metadata()->mutable_labels() = wanted_.metadata().labels();
    slice.set_address_type(wanted_.address_type());
    *slice.mutable_ports() = wanted_.ports();
    for (const Endpoint* endpoint : draft.endpoints) *slice.add_endpoints() = *endpoint;
    return slice;
  }

  const EndpointSlice& wanted_;
  const int limit_;
  absl::btree_map<Identity, const Endpoint*> unplaced_;
  std::vector<Draft> drafts_;
};

}  // namespace

SlicePlan PlanSlices(const std::vector<EndpointSlice>& wanted,
                     const SharedList<EndpointSlice>& existing, int limit) {
  std::map<std::set<std::string>, SliceFiller> fillers;
  for (const EndpointSlice& slice : wanted) fillers.try_emplace(ShapeOf(slice), slice, limit);
  SlicePlan plan;
  for (const auto& slice : existing) {
    const auto filler = fillers.find(ShapeOf(*slice));
    if (filler == fillers.end() || !filler->second.Keep(*slice)) plan.remove.push_back(slice);
  }
  for (auto& [shape, filler] : fillers) filler.Finish(plan);
  return plan;
}

}  // namespace keelson::controllers
