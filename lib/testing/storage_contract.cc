// SPDX-License-Identifier: Apache-2.0
#include "keelson/testing/storage_contract.h"

#include <algorithm>

#include "base/guarded.h"
#include "base/strings.h"
#include "keelson/base/status_macros.h"
#include "testing/storage_contract_trial.h"

namespace keelson::testing {
namespace contract {
namespace {

std::vector<Check> AllChecks() {
  std::vector<Check> checks;
  for (const Check& check : GuaranteeChecks()) checks.push_back(check);
  for (const Check& check : CallChecks()) checks.push_back(check);
  checks.push_back({"concurrent histories", CheckConcurrentHistories});
  return checks;
}

absl::Status RunCheck(const Context& ctx, const StorageContractOptions& options,
                      const Check& check) {
  KEELSON_RETURN_IF_ERROR(Expect(options.make != nullptr, "the options have no `make`"));
  Trial trial{.ctx = ctx, .options = options};
  KEELSON_ASSIGN_OR_RETURN(trial.store, options.make());
  KEELSON_RETURN_IF_ERROR(Expect(trial.store != nullptr, "`make` returned no store"));
  KEELSON_ASSIGN_OR_RETURN(trial.start, trial.store->CurrentRevision(ctx));
  KEELSON_RETURN_IF_ERROR(Expect(trial.start > 0, "the store is at revision ", trial.start));
  // Unused even in a store that earlier checks wrote to.
  trial.prefix = Cat("/contract/", trial.start, "/keys/");
  return check.run(trial);
}

}  // namespace
}  // namespace contract

std::string StorageContractReport::Failures() const {
  std::string lines;
  for (const auto& [check, why] : failed) Append(lines, check, ": ", why, "\n");
  return lines;
}

StorageContractReport CheckStorageContract(const Context& ctx,
                                           const StorageContractOptions& options) {
  StorageContractReport report;
  for (const std::string& name : options.only) report.failed[name] = "no such check";
  for (const contract::Check& check : contract::AllChecks()) {
    const std::string name(check.name);
    if (!options.only.empty() && report.failed.erase(name) == 0) continue;
    if (check.reopens && !options.reopen) {
      report.skipped.push_back(name);
      continue;
    }
    const absl::Status result = Guarded([&] { return contract::RunCheck(ctx, options, check); });
    if (result.ok()) {
      report.passed.push_back(name);
    } else if (absl::IsInternal(result)) {
      report.failed[name] = std::string(result.message());
    } else {
      report.failed[name] = Cat("unexpected ", contract::Outcome(result), ": ", result.message());
    }
  }
  return report;
}

}  // namespace keelson::testing
