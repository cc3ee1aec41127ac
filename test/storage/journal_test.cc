// SPDX-License-Identifier: Apache-2.0
#include <memory>
#include <vector>

#include "keelson/storage/local_storage.h"
#include "support/check.h"

namespace keelson {
namespace {

// Keeps what is created, until it is told to fail.
struct ListJournal final : Journal {
  ListJournal(StoreContents& contents, const absl::Status& fault)
      : saved(contents), health(fault) {}

  absl::Status Commit(std::span<const Change> changes) override {
    if (!health.ok()) return health;
    for (const Change& change : changes) saved.records.push_back(change.after);
    saved.revision = changes.back().revision;
    return absl::OkStatus();
  }
  absl::Status CheckHealth() override { return health; }
  absl::Status Checkpoint(const Context& /*ctx*/) override { return absl::OkStatus(); }

  StoreContents& saved;
  const absl::Status& health;
};

TEST_CASE("a store over a journal of one's own goes on from what that has saved") {
  StoreContents saved;
  absl::Status fault;
  const auto open = [&] {
    return MakeLocalStorage(
        {.contents = saved, .journal = std::make_unique<ListJournal>(saved, fault)});
  };
  const Revision written = test::Ok(open()->Put({}, "a", "kept", {}))->modified;
  fault = absl::UnavailableError("no disk");
  CHECK(absl::IsUnavailable(open()->Put({}, "b", "lost", {}).status()));

  const Storage::Page page = test::Ok(open()->Range({}, {}));
  CHECK(page.revision == written);
  REQUIRE(page.records.size() == 1);
  CHECK(page.records[0]->value == "kept");
  CHECK(open()->IsExclusive());
}

}  // namespace
}  // namespace keelson
