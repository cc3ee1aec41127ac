// SPDX-License-Identifier: Apache-2.0
#include "controllers/disruption/budget_members.h"

#include <algorithm>
#include <optional>
#include <string>

#include "base/strings.h"

namespace keelson::controllers {
namespace {

// An empty selector takes every pod, and an absent or malformed one none.
std::optional<LabelSelector> SelectorOfBudget(const policy::v1::PodDisruptionBudget& budget) {
  absl::StatusOr<LabelSelector> selector = LabelSelector::From(budget.spec().selector());
  if (!budget.spec().has_selector() || !selector.ok()) return std::nullopt;
  return *std::move(selector);
}

std::string BudgetFile(const ObjectMeta& object, const std::string& key, const std::string& value) {
  return Cat(object.namespace_(), "/", key, "=", value);
}

std::vector<std::string> BudgetFilesOfPod(const core::v1::Pod& pod) {
  std::vector<std::string> files;
  for (const auto& [key, value] : pod.metadata().labels()) {
    files.push_back(BudgetFile(pod.metadata(), key, value));
  }
  std::ranges::sort(files);  // A map's order differs each time.
  return files;
}

// Each of its pods is in one of these, unless that is just the name of its namespace.
std::vector<std::string> FilesOfBudget(const policy::v1::PodDisruptionBudget& budget) {
  std::vector<std::string> files;
  const std::optional<LabelSelector> selector = SelectorOfBudget(budget);
  if (!selector) return files;
  for (const LabelSelector::Requirement& rule : selector->requirements()) {
    if (rule.op != LabelSelector::Operator::kIn) continue;
    for (const std::string& value : rule.values) {
      files.push_back(BudgetFile(budget.metadata(), rule.key, value));
    }
    files.erase(std::unique(files.begin(), files.end()), files.end());
    return files;
  }
  return {budget.metadata().namespace_()};
}

}  // namespace

BudgetMembers::BudgetMembers(Manager& manager)
    : pods_(manager.GetCache<core::v1::Pod>()),
      pods_by_label_(pods_.AddIndex(BudgetFilesOfPod)),
      budgets_by_label_(
          manager.GetCache<policy::v1::PodDisruptionBudget>().AddIndex(FilesOfBudget)) {}

absl::StatusOr<Pods> BudgetMembers::PodsOf(const policy::v1::PodDisruptionBudget& budget) const {
  const std::optional<LabelSelector> selector = SelectorOfBudget(budget);
  Pods pods;
  for (const std::string& file : FilesOfBudget(budget)) {
    if (file == budget.metadata().namespace_()) return pods_.List(file, *selector);
    KEELSON_ASSIGN_OR_RETURN(const Pods filed, pods_by_label_.Find(file));
    for (const auto& pod : filed) {
      if (selector->Matches(pod->metadata().labels())) pods.push_back(pod);
    }
  }
  return pods;
}

std::vector<ObjectKey> BudgetMembers::BudgetsOf(const core::v1::Pod& pod) const {
  std::vector<std::string> files = BudgetFilesOfPod(pod);
  files.push_back(pod.metadata().namespace_());
  std::sort(files.begin(), files.end());
  std::vector<ObjectKey> keys;
  for (const std::string& file : files) {
    const auto filed = budgets_by_label_.Find(file);
    if (!filed.ok()) continue;
    for (const auto& budget : *filed) {
      if (SelectorOfBudget(*budget)->Matches(pod.metadata().labels())) {
        keys.push_back(KeyOf(budget->metadata()));
      }
    }
  }
  return keys;
}

}  // namespace keelson::controllers
