// SPDX-License-Identifier: Apache-2.0
#include "controllers/scheduler/residents.h"

#include <optional>

#include "base/strings.h"

namespace keelson::controllers {
namespace {

// A pod that the selector matches has one of these. Only the empty text if there is no such list.
std::vector<std::string> LabelsRequiredBy(const LabelSelector& selector) {
  for (const LabelSelector::Requirement& rule : selector.requirements()) {
    if (rule.op != LabelSelector::Operator::kIn) continue;
    std::vector<std::string> labels;
    for (const std::string& value : rule.values) labels.push_back(Cat(rule.key, "=", value));
    return labels;
  }
  return {""};
}

}  // namespace

Resident* Residents::Find(const std::string& uid) {
  const auto found = all_.find(uid);
  return found == all_.end() ? nullptr : &found->second;
}

void Residents::Enter(Resident& resident) {
  resident.anti_affinity = AntiAffinityOf(*resident.pod);
  ShelveEverywhere(resident, true);
}

void Residents::Leave(Resident& resident) {
  ShelveEverywhere(resident, false);
  resident.anti_affinity.clear();
}

Residents::Found Residents::Matching(const PodTerm& term, const NamespaceCache* namespaces) {
  Found found;
  if (!term.selector) return found;
  std::optional<std::size_t> fewest;
  std::vector<const std::set<const Resident*>*> narrowest;
  for (const LabelSelector::Requirement& rule : term.selector->requirements()) {
    if (rule.op != LabelSelector::Operator::kIn) continue;
    auto shelves = ShelvesFor(rule, term);
    std::size_t count = 0;
    for (const auto* shelf : shelves) count += shelf->size();
    if (fewest && *fewest <= count) continue;
    fewest = count;
    narrowest = std::move(shelves);
  }
  const auto consider = [&](const Resident& one) {
    if (one.host != nullptr && term.Matches(one.pod->metadata(), namespaces)) found.push_back(&one);
  };
  if (!fewest) {
    for (const auto& [uid, one] : all_) consider(one);
  }
  for (const auto* shelf : narrowest) {
    for (const Resident* one : *shelf) consider(*one);
  }
  return found;
}

Residents::Found Residents::WaryOf(const ObjectMeta& pod) const {
  Found found;
  if (by_aversion_.empty()) return found;
  const auto gather = [&](const std::string& label) {
    for (const std::string& home : {pod.namespace_(), std::string()}) {
      const auto shelf = by_aversion_.find({label, home});
      if (shelf == by_aversion_.end()) continue;
      found.insert(found.end(), shelf->second.begin(), shelf->second.end());
    }
  };
  gather("");
  for (const auto& [key, value] : pod.labels()) gather(Cat(key, "=", value));
  return found;
}

bool Residents::UseClaim(const std::string& namespace_name, const std::string& claim) const {
  return by_claim_.contains({claim, namespace_name});
}

void Residents::Shelve(Shelves& shelves, const Slot& slot, const Resident& resident, bool present) {
  std::set<const Resident*>& shelf = shelves[slot];
  if (present) {
    shelf.insert(&resident);
  } else {
    shelf.erase(&resident);
  }
  if (shelf.empty()) shelves.erase(slot);
}

void Residents::ShelveLabel(const std::string& key, const Resident& resident, bool present) {
  const ObjectMeta& pod = resident.pod->metadata();
  const auto label = pod.labels().find(key);
  if (label == pod.labels().end()) return;
  Shelve(by_label_, {Cat(key, "=", label->second), pod.namespace_()}, resident, present);
}

void Residents::ShelveEverywhere(const Resident& resident, bool present) {
  for (const std::string& key : indexed_keys_) ShelveLabel(key, resident, present);
  for (const core::v1::Volume& volume : resident.pod->spec().volumes()) {
    const std::string& claim = volume.volume_source().persistent_volume_claim().claim_name();
    if (claim.empty()) continue;
    Shelve(by_claim_, {claim, resident.pod->metadata().namespace_()}, resident, present);
  }
  for (const PodTerm& term : resident.anti_affinity) {
    if (!term.selector) continue;
    if (term.ReadsNamespaces()) namespace_readers_ += present ? 1 : -1;
    const std::vector<std::string> homes =
        term.namespace_selector ? std::vector<std::string>(1) : term.namespace_names;
    for (const std::string& label : LabelsRequiredBy(*term.selector)) {
      for (const std::string& home : homes) Shelve(by_aversion_, {label, home}, resident, present);
    }
  }
}

std::vector<const std::set<const Resident*>*> Residents::ShelvesFor(
    const LabelSelector::Requirement& rule, const PodTerm& term) {
  if (indexed_keys_.insert(rule.key).second) {
    for (const auto& [uid, one] : all_) {
      if (one.host != nullptr) ShelveLabel(rule.key, one, true);
    }
  }
  std::vector<const std::set<const Resident*>*> shelves;
  const bool has_one_home = !term.namespace_selector && term.namespace_names.size() == 1;
  for (const std::string& value : std::set<std::string>(rule.values.begin(), rule.values.end())) {
    const Slot first{Cat(rule.key, "=", value), has_one_home ? term.namespace_names.front() : ""};
    for (auto at = by_label_.lower_bound(first); at != by_label_.end(); ++at) {
      if (has_one_home ? at->first != first : at->first.first != first.first) break;
      shelves.push_back(&at->second);
    }
  }
  return shelves;
}

}  // namespace keelson::controllers
