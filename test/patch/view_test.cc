// SPDX-License-Identifier: Apache-2.0
#include "keelson/patch/view.h"

#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/base/yaml.h"
#include "support/check.h"

namespace keelson::test {
namespace {

struct ViewRow {
  std::string stored, shown, sent, merged;
};

void CheckViewRows(const std::vector<ViewRow>& rows, const ViewMergeOptions& options = {}) {
  const auto tree = [](const std::string& members) { return Ok(ParseYaml("{" + members + "}")); };
  for (const ViewRow& row : rows) {
    CAPTURE(row.stored, row.sent);
    CHECK(MergeFromView(tree(row.stored), tree(row.shown), tree(row.sent),
                        SchemaOf(*core::v1::PodSpec::descriptor()), options) == tree(row.merged));
  }
}

TEST_CASE("a write through a view keeps hidden members, unless their object is removed") {
  CheckViewRows({
      {"a: 1, b: 2, hidden: 3", "a: 1, b: 2", "a: 5, c: 6", "a: 5, c: 6, hidden: 3"},
      {"a: exact", "a: rounded, b: default", "a: rounded, b: default", "a: exact"},
      {"os: {name: a, hidden: 1}", "os: {name: a}", "", ""},
      {"overhead: {a: 1, hidden: 2}", "overhead: {a: 1}", "", "overhead: {hidden: 2}"},
      {"overhead: {a: 1}", "overhead: {a: 1}", "", ""},
  });
  CheckViewRows({{"os: {name: a, hidden: 1}", "os: {name: a}", "", "os: {hidden: 1}"}},
                {.dissolved = {"os"}});
}

TEST_CASE("a write through a view matches items by key, and replaces a list that has none") {
  const std::string stored = "volumes: [{name: b, h: 1}, {name: hidden}, {name: a, h: 2}]";
  const std::string shown = "volumes: [{name: a}, {name: b}]";
  CheckViewRows({
      {stored, shown, "volumes: [{name: a, x: 1}, {name: b}]",
       "volumes: [{name: b, h: 1}, {name: hidden}, {name: a, h: 2, x: 1}]"},
      {stored, shown, "volumes: [{name: c}, {name: a}]",
       "volumes: [{name: c}, {name: a, h: 2}, {name: hidden}]"},
      {stored, shown, "", "volumes: [{name: hidden}]"},
      {"volumes: [{name: a, h: 1}, {name: a, h: 2}]", "volumes: [{name: a}, {name: a}]",
       "volumes: [{name: a}, {name: a, x: 1}]",
       "volumes: [{name: a, h: 1}, {name: a, h: 2, x: 1}]"},
      {"tolerations: [{key: a, h: 1}]", "tolerations: [{key: a}]", "tolerations: [{key: a, x: 1}]",
       "tolerations: [{key: a, x: 1}]"},
  });
  CheckViewRows({{"tolerations: [{key: a, h: 1}]", "tolerations: [{key: a}]",
                  "tolerations: [{key: a, x: 1}]", "tolerations: [{key: a, h: 1, x: 1}]"}},
                {.list_keys = {{"tolerations", {"key"}}}});
}

}  // namespace
}  // namespace keelson::test
