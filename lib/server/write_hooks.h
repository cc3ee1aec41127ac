// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "keelson/cel/rule_set.h"
#include "keelson/server/resource.h"

namespace keelson {

// Makes the rules run after the `validate` hooks of the definition and of its status.
void ValidateRulesLast(const cel::RuleSet& rules, ResourceDefinition& definition);

// The same rules for the objects of another version, which each hook is shown as `stored`, with its
// defaults. A hook is passed over where that conversion fails, since the write then does too.
rest::WriteRules HooksInVersion(rest::WriteRules rules, const Scheme& scheme,
                                const GroupVersionKind& stored);

}  // namespace keelson
