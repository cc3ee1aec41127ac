// SPDX-License-Identifier: Apache-2.0
#include "backup.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/cel/program.h"
#include "keelson/cel/schema.h"
#include "keelson/server/server.h"
#include "support/check.h"
#include "support/rest_client.h"

namespace keelson::test::cel_page {

using com::example::v1::Backup;

absl::StatusOr<bool> InOrder(const Context& ctx, const Value& schema, const Value& spec) {
  const cel::Type type = *cel::TypeOfSchema(schema, "Spec");
  KEELSON_ASSIGN_OR_RETURN(const cel::Program rule,
                           cel::Program::Compile("self.min <= self.max", {{"self", type}}));
  cel::Budget budget;
  KEELSON_ASSIGN_OR_RETURN(const cel::Datum holds,
                           rule.Evaluate(ctx, {{"self", cel::Datum::View(spec, type)}}, budget));
  return holds.as_bool();
}

TEST_CASE("cel.md: an expression judges a value of a schema's type") {
  const Value schema =
      Yaml("{type: object, properties: {min: {type: integer}, max: {type: integer}}}");
  CHECK(Ok(InOrder(TestContext(), schema, Yaml("{min: 1, max: 2}"))));
  CHECK_FALSE(Ok(InOrder(TestContext(), schema, Yaml("{min: 3, max: 2}"))));
}

TEST_CASE("cel.md: a resource's rules judge its creations and updates") {
  const Resource<Backup> backups{
      .rules = {{.at = "spec",
                 .rule = "self.schedule == 'Daily' || self.copies <= 24",
                 .field_path = ".copies"},
                {.at = "spec.copies", .rule = "self >= oldSelf", .message = "can only grow"}}};
  const Server server = Ok(Server::Create({.resources = {backups}}));
  REQUIRE_OK(server.WaitUntilReady(TestContext()));
  const RestClient api(server.Connect());
  const std::string path = "/apis/example.com/v1/namespaces/shop/backups";
  api.Create(path, "{metadata: {name: a}, spec: {database: d, copies: 30}}");

  const Answer hourly = api.MergePatch(path + "/a", "spec: {schedule: Hourly}");
  CHECK(hourly["details"]["causes"].as_array().at(0)["field"] == "spec.copies");
  const Answer fewer = api.MergePatch(path + "/a", "spec: {copies: 29}");
  CHECK(fewer["message"].as_string().ends_with("can only grow"));
  CHECK(api.MergePatch(path + "/a", "spec: {copies: 31}").code == 200);
}

}  // namespace keelson::test::cel_page
