// SPDX-License-Identifier: Apache-2.0
#include <algorithm>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "base/strings.h"
#include "fuzz/target.h"
#include "keelson/meta/selector.h"

namespace keelson::fuzz {
namespace {

// What a requirement means, said a second time.
bool Meets(const LabelSelector::Requirement& requirement, const StringMap& labels) {
  using Operator = LabelSelector::Operator;
  const auto label = labels.find(requirement.key);
  const bool present = label != labels.end();
  const bool listed = present && std::ranges::count(requirement.values, label->second) != 0;
  if (requirement.op == Operator::kIn) return listed;
  if (requirement.op == Operator::kNotIn) return !listed;
  if (requirement.op == Operator::kExists) return present;
  if (requirement.op == Operator::kDoesNotExist) return !present;
  std::int64_t have = 0;
  std::int64_t bound = 0;
  Require(absl::SimpleAtoi(requirement.values.at(0), &bound), "a bound is a number");
  if (!present || !absl::SimpleAtoi(label->second, &have)) return false;
  return requirement.op == Operator::kGreaterThan ? have > bound : have < bound;
}

void CheckLabelSelector(std::string_view input) {
  const absl::StatusOr<LabelSelector> selector = LabelSelector::Parse(input);
  if (Refused(selector.status())) return;
  const std::string text = selector->ToString();
  const LabelSelector again = Must(LabelSelector::Parse(text), "a label selector reads back");
  RequireSame(text, again.ToString(), "a label selector's text is a fixed point");

  // Labels that meet one more of the requirements each time.
  StringMap labels;
  for (const LabelSelector::Requirement& next : selector->requirements()) {
    if (labels.size() == 8) break;
    labels[next.key] = next.values.empty() ? "7" : next.values.back();
    const bool expected = std::ranges::all_of(
        selector->requirements(), [&](const auto& each) { return Meets(each, labels); });
    Require(selector->Matches(labels) == expected && again.Matches(labels) == expected,
            "a label selector matches what meets all its requirements", text);
  }
}

std::string Spelled(const FieldSelector& selector) {
  std::multiset<std::string> terms;
  for (const auto& [field, equal, value] : selector.requirements()) {
    terms.insert(Cat(Quote(field), equal ? "=" : "!=", Quote(value)));
  }
  return absl::StrJoin(terms, ",");
}

void CheckFieldSelector(std::string_view input) {
  const absl::StatusOr<FieldSelector> selector = FieldSelector::Parse(input);
  if (Refused(selector.status())) return;
  const FieldSelector again =
      Must(FieldSelector::Parse(selector->ToString()), "a field selector reads back");
  RequireSame(Spelled(*selector), Spelled(again), "a field selector reads back the same");
}

void CheckSelectors(std::string_view input) {
  CheckLabelSelector(input);
  CheckFieldSelector(input);
}

}  // namespace

Target SelectorsTarget() {
  return {"selectors", CheckSelectors,
          [] {
            return Texts{"app=web,tier in (a, b),!canary,rank>2", "example.com/a notin (,x),b,c<10",
                         "a==b,c!=", R"(spec.nodeName=n\,1\=\\,status.phase!=Failed)"};
          },
          [] { return Texts{" in ", " notin ", "()", "!=", "==", "\\,", "9223372036854775807"}; }};
}

}  // namespace keelson::fuzz
