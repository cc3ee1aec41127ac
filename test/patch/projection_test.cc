// SPDX-License-Identifier: Apache-2.0
#include "keelson/patch/projection.h"

#include <string>

#include "keelson/patch/apply.h"
#include "support/check.h"

namespace keelson::test {
namespace {

void AddApplier(ObjectMeta& metadata, const std::string& manager, const std::string& fields) {
  meta::v1::ManagedFieldsEntry& entry = *metadata.add_managed_fields();
  entry.set_manager(manager);
  entry.set_operation("Apply");
  entry.set_api_version("example.com/v1");
  entry.set_fields_type("FieldsV1");
  entry.mutable_fields_v1()->set_raw(fields);
}

TEST_CASE("a view shows the owners of one field, and whoever takes it there has it in the parent") {
  const VersionedField field{"example.com/v1", ".size"};
  const VersionedField shown{"example.com/v1", ".count"};
  ObjectMeta parent;
  AddApplier(parent, "painter", R"({"f:color":{}})");
  AddApplier(parent, "sizer", R"({"f:size":{}})");

  ObjectMeta view;
  ProjectOwners(parent, field, shown, view);
  REQUIRE(view.managed_fields_size() == 1);
  CHECK(view.managed_fields(0).manager() == "sizer");
  CHECK(view.managed_fields(0).fields_v1().raw() == R"({"f:count":{}})");

  view.mutable_managed_fields(0)->set_manager("scaler");
  AdoptOwners(view, shown, field, parent);
  REQUIRE(parent.managed_fields_size() == 2);
  CHECK(parent.managed_fields(0).manager() == "painter");
  CHECK(parent.managed_fields(1).manager() == "scaler");
  CHECK(parent.managed_fields(1).fields_v1().raw() == R"({"f:size":{}})");
}

TEST_CASE("one entry that cannot be read makes the owners malformed") {
  ObjectMeta metadata;
  AddApplier(metadata, "a", R"({"f:color":{}})");
  CHECK(HasWellFormedOwners(metadata));
  AddApplier(metadata, "b", "[");
  CHECK_FALSE(HasWellFormedOwners(metadata));
}

}  // namespace
}  // namespace keelson::test
