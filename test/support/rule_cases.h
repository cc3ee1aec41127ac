// SPDX-License-Identifier: Apache-2.0
//
// Tables of writes, each with the causes for which it is refused.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <vector>

#include "support/rest_client.h"

namespace keelson::test {

struct RuleCase {
  std::string yaml;
  // Empty for a write that is accepted.
  std::vector<std::string> causes;
};

inline void CheckVerdict(const Answer& answer, RuleCase expected) {
  INFO(expected.yaml);
  std::ranges::sort(expected.causes);
  CHECK(answer.Causes() == expected.causes);
  CHECK((answer.code < 300) == expected.causes.empty());
}

// Each case gives an object's fields but its metadata, and is created as a dry run.
inline void CheckCreates(const RestClient& client, const std::string& collection,
                         std::initializer_list<RuleCase> cases) {
  for (const RuleCase& one : cases) {
    CheckVerdict(client.Post(collection + "?dryRun=All", "{metadata: {name: x}, " + one.yaml + "}"),
                 one);
  }
}

// Each case gives the fields of a merge patch. Those that are accepted stay, for the next.
inline void CheckPatches(const RestClient& client, const std::string& path,
                         std::initializer_list<RuleCase> cases) {
  for (const RuleCase& one : cases)
    CheckVerdict(client.MergePatch(path, "{" + one.yaml + "}"), one);
}

}  // namespace keelson::test
