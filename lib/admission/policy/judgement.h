// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "admission/policy/evaluation.h"
#include "keelson/base/logger.h"

namespace keelson::admission {

// Gathers what the bound policies make of one request. It refers to what it is given.
class PolicyJudgement {
 public:
  PolicyJudgement(Subject& subject, const Logger& logger) : subject_(subject), logger_(logger) {}

  // Warns and audits at once, and keeps a denial for later. An error is beyond the failure policy:
  // the request has ended.
  absl::Status Consult(const CompiledPolicy& policy, const CompiledBinding& binding);

  // The first denial, or OK.
  const absl::Status& verdict() const { return verdict_; }

 private:
  absl::Status Evaluate(const CompiledPolicy& policy, const CompiledBinding& binding,
                        const ServedVersion& version, const std::vector<Value>& params);
  void Act(const CompiledPolicy& policy, const CompiledBinding& binding,
           const PolicyOutcome& outcome);
  // `binding` is null where the policy is at fault.
  absl::Status Misconfigured(const CompiledPolicy& policy, const CompiledBinding* binding,
                             const absl::Status& why);
  void Deny(const CompiledPolicy& policy, const CompiledBinding* binding, std::string_view why,
            std::string_view reason = {});

  Subject& subject_;
  const Logger& logger_;
  absl::Status verdict_;
  Value::Array audited_;  // The failures so far.
};

}  // namespace keelson::admission
